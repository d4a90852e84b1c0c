// Opt-in: empty where libjpeg-turbo is not installed. As an object of its own, it needs libjpeg
// linked only in a program that uses turbo_decoder or turbo_encoder.
#if __has_include(<jconfig.h>)
#include <jconfig.h>
#endif

#ifdef LIBJPEG_TURBO_VERSION_NUMBER
#include "millrace/image/turbo_decoder.ipp"
#include "millrace/image/turbo_encoder.ipp"
#endif
