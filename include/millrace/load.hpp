// Batches for training: orders, transforms, the prefetching loader, and augmenting once.
#ifndef MILLRACE_LOAD_HPP
#define MILLRACE_LOAD_HPP

#include "millrace/dataset.hpp"
#include "millrace/load/aspect_grouped.hpp"
#include "millrace/load/augment.hpp"
#include "millrace/load/loader.hpp"
#include "millrace/load/mixup.hpp"
#include "millrace/load/order.hpp"
#include "millrace/load/preview.hpp"
#include "millrace/load/ranks.hpp"
#include "millrace/load/saver.hpp"
#include "millrace/load/soft_labels.hpp"
#include "millrace/load/state.hpp"
#include "millrace/load/survey.hpp"
#include "millrace/load/transforms.hpp"
#include "millrace/load/weighted.hpp"
#include "millrace/load/windowed.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/load/load.ipp"
#endif

#endif  // MILLRACE_LOAD_HPP
