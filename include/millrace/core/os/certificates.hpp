// Where the system keeps the certificates that it trusts.
#ifndef MILLRACE_CORE_OS_CERTIFICATES_HPP
#define MILLRACE_CORE_OS_CERTIFICATES_HPP

#include <filesystem>

#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

/// The system's bundle in PEM, or an empty path if it is in none of the usual places.
inline std::filesystem::path system_certificates() {
  for (const char* bundle : {
           "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Gentoo
           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL, Amazon Linux
           "/etc/pki/tls/certs/ca-bundle.crt",                   // Their older releases
           "/etc/ssl/ca-bundle.pem",                             // SUSE
           "/etc/ssl/cert.pem",                                  // Alpine
       }) {
    if (stamp_of(bundle)) return bundle;
  }
  return {};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_CERTIFICATES_HPP
