#include "src/runtime/base/private_environment.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <list>
#include <mutex>
#include <set>
#include <string_view>

namespace tegula::runtime {
namespace {

std::mutex mutex;

std::vector<char*> current_entries() {
  std::vector<char*> entries;
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) entries.push_back(*next);
  return entries;
}

char** publish(std::vector<char*> entries) {
  static auto& lists = *new std::list<std::vector<char*>>;
  entries.push_back(nullptr);
  const std::scoped_lock lock(mutex);
  char** const list = lists.emplace_back(std::move(entries)).data();
  std::atomic_ref(environ).store(list);
  return list;
}

}  // namespace

PrivateEnvironment::PrivateEnvironment()
    : original_(environ), entries_(current_entries()), copy_(publish(entries_)) {}

PrivateEnvironment::~PrivateEnvironment() {
  // If setenv has had to make a longer list, it may have freed the original.
  if (!std::atomic_ref(environ).compare_exchange_strong(copy_, original_)) publish(std::move(entries_));
}

void PrivateEnvironment::set(const char* name, const std::optional<std::string>& value) {
  if (!value && std::getenv(name) == nullptr) return;
  const std::string start = std::string(name) + "=";
  std::vector<char*> entries = current_entries();
  std::erase_if(entries, [&](std::string_view entry) { return entry.starts_with(start); });
  if (value) entries.push_back(lasting(start + *value));
  const bool is_original_whole = environ == copy_;
  char** const list = publish(std::move(entries));
  if (is_original_whole) copy_ = list;
}

char* lasting(const std::string& text) {
  static auto& texts = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return const_cast<char*>(texts.insert(text).first->c_str());
}

}  // namespace tegula::runtime
