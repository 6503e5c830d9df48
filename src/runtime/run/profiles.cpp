// The public functions on tuning profiles, which are for the workers that are running.
#include "src/runtime/base/text.hpp"
#include "src/runtime/settings/profile.hpp"
#include "src/runtime/settings/profile_file.hpp"
#include "src/runtime/starpu/schedulers.hpp"
#include "tegula/errors.hpp"

namespace tegula {
namespace {

using runtime::starpu_capabilities;

runtime::Hardware running_hardware() {
  const Machine node = machine();
  return runtime::hardware_of(node.devices, node.cpus);
}

}  // namespace

std::string profile_file() { return runtime::profile_file_of(options()); }

Profile read_profile(const std::string& file) {
  if (file.empty()) throw InvalidArgument("read_profile", "file", "is empty");
  return runtime::parse_profile(runtime::read_small_file(file), file, running_hardware(),
                                starpu_capabilities);
}

void write_profile(const std::string& file, const Profile& profile) {
  if (file.empty()) throw InvalidArgument("write_profile", "file", "is empty");
  if (profile.scheduler && !starpu_capabilities.has_scheduler(*profile.scheduler)) {
    throw InvalidArgument("write_profile", "profile",
                          text("has the unknown scheduler '", *profile.scheduler, "'"));
  }
  const runtime::Hardware hardware = running_hardware();
  const std::string content = runtime::format_profile(profile, hardware);
  try {
    runtime::parse_profile(content, file, hardware, starpu_capabilities);
  } catch (const Error& error) {
    throw InvalidArgument("write_profile", "profile", text("could not be read back: ", error.what()));
  }
  runtime::replace_file(file, content);
}

}  // namespace tegula
