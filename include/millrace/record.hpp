// Datasets as numbered records: the .mill format, its writer and reader, and views of any source.
#ifndef MILLRACE_RECORD_HPP
#define MILLRACE_RECORD_HPP

#include "millrace/copy.hpp"
#include "millrace/record/any_source.hpp"
#include "millrace/record/any_storage.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/mapped.hpp"
#include "millrace/record/reader.hpp"
#include "millrace/record/residency.hpp"
#include "millrace/record/schema.hpp"
#include "millrace/record/source.hpp"
#include "millrace/record/streamed.hpp"
#include "millrace/record/subset.hpp"
#include "millrace/record/tensors.hpp"
#include "millrace/record/verify.hpp"
#include "millrace/record/with_fallback.hpp"
#include "millrace/record/writer.hpp"

#ifdef MILLRACE_DEFINITIONS
#include "millrace/record/record.ipp"
#endif

#endif  // MILLRACE_RECORD_HPP
