// Reading datasets in place: .mill, FFCV, RecordIO, WebDataset, CIFAR and MNIST.
#ifndef MILLRACE_FORMATS_HPP
#define MILLRACE_FORMATS_HPP

#include "millrace/cache.hpp"
#include "millrace/formats/dataset.hpp"
#include "millrace/formats/open.hpp"
#include "millrace/formats/options.hpp"
#include "millrace/image.hpp"
#include "millrace/remote.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/formats/formats.ipp"
#endif

#endif  // MILLRACE_FORMATS_HPP
