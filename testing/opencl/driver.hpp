// Stands between the library and the OpenCL driver, so that the devices at hand can pass for others.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <vector>

#include "tegula/tegula.hpp"

namespace tegula::test {

struct Pretence {
  bool are_gpus = false;
  bool are_absent = false;
  int without_double = 0;  ///< of the devices, from the first
  std::size_t memory = 0;  ///< of each, or 0 for what it has
  std::size_t largest_buffer = 0;
  unsigned megahertz = 0;  ///< of each, or 0 for what it has
  /// By the clock of the thread that launches it, a kernel takes a second on the first device, and so many on
  /// the others. No real time passes, so a busy machine makes no difference.
  int seconds_on_others = 0;
  bool launches_fail = false;
  bool builds_fail = false;
  bool uploads_fail = false;
  bool downloads_fail = false;
};

/// Stops the runtime, so that the next call meets such devices.
void pretend(const Pretence& pretence);

/// Makes the first device die in the command that it accepts after so many more copies or kernels. Waiting
/// for it and opening it then fail, until the next pretence.
void lose_first_device_after(int commands);

/// How often a device was asked for what it pretends to lack.
int overreaches();

/// A fixture that runs on the OpenCL devices, and skips where there are none.
template <class Base>
class WithOpenCl : public Base {
 protected:
  void SetUp() override {
    pretend({});
    configure({.backend = "opencl"});
    try {
      devices_ = machine().devices;
    } catch (const InvalidArgument& error) {
      GTEST_SKIP() << error.what();
    }
    reset_statistics();
  }

  void TearDown() override {
    EXPECT_EQ(overreaches(), 0);
    pretend({});
    configure({});
  }

  const std::vector<Device>& devices() const { return devices_; }

 private:
  std::vector<Device> devices_;
};

/// Since the statistics were reset.
Index tasks_on(const std::string& processor);

}  // namespace tegula::test
