// fmt's library, compiled once from its headers. Linking the installed one would tie the command to one
// release of it, and with FMT_HEADER_ONLY everywhere, each file that prints would take four seconds more to
// compile.

// The declarations, as for the header-only library, which leaves no template to be instantiated elsewhere.
#define FMT_HEADER_ONLY
#define FMT_FORMAT_INL_H_  // NOLINT(readability-identifier-naming): fmt's include guard
#include <fmt/format.h>
#undef FMT_FORMAT_INL_H_

// The definitions, without `inline`, so that the other files can link them.
#undef FMT_FUNC
#define FMT_FUNC
#include <fmt/format-inl.h>
