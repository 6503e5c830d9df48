// What a call throws. InvalidArgument, and OutOfMemory for a task that cannot fit, come before any
// matrix is changed.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace tegula {

/// The base of all that the library throws. By itself it says that the runtime cannot do what was asked.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or an option has an illegal value.
class InvalidArgument : public Error {
 public:
  /// The message reads "<routine>: argument '<argument>' <problem>".
  InvalidArgument(const std::string& routine, const std::string& argument, const std::string& problem);

  /// The name of the parameter in the header, of the field in Options, or of the environment variable.
  const std::string& argument() const { return argument_; }

 private:
  std::string argument_;
};

/// The host or a GPU has too little memory, or the cap on GPU memory is too low.
class OutOfMemory : public Error {
 public:
  OutOfMemory(std::size_t bytes, std::optional<int> device, const std::string& purpose,
              const char* backend = "CUDA");

  /// How much was needed, or 0 if that is not known.
  std::size_t bytes() const { return bytes_; }
  /// The number of the device, or nothing for the host.
  std::optional<int> device() const { return device_; }

 private:
  std::size_t bytes_;
  std::optional<int> device_;
};

/// CUDA, OpenCL or one of their libraries reported a failure, or a GPU is needed and there is none.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace tegula
#pragma GCC visibility pop
