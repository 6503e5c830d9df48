// Finds functions by name: through the dynamic loader where that may be asked, since only it knows of
// RTLD_GLOBAL, and otherwise in the objects' own tables, in the order that the loader would follow.
#pragma once

#include "src/bindings/lapack/objects.hpp"

namespace tegula::lapack {

/// What may be asked of the loader.
enum class Access {
  none,        ///< its lock may be held by a thread that waits for this one
  no_opening,  ///< dlsym, but not dlopen: see Loading::is_safe()
  full,
};

/// Each gives null if there is no such function. The caller holds a Loading.
struct Search {
  Access access;

  void* in_global_scope(const char* name) const;
  void* after_the_drop_in(const char* name) const;

  /// Searches a library and those that it needs. The program's are the global scope, and are not searched.
  void* in(const Object& library, const char* name) const;

  /// It does so only with full access.
  void keep_loaded(const Object& library) const;
};

}  // namespace tegula::lapack
