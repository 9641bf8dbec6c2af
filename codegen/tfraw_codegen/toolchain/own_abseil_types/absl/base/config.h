// For a TensorFlow built before C++17. Its libraries take Abseil's own string_view, optional, variant and any,
// which the real config.h would turn into the standard library's as soon as it sees C++17.
#include_next "absl/base/config.h"

#undef ABSL_HAVE_STD_ANY
#undef ABSL_HAVE_STD_OPTIONAL
#undef ABSL_HAVE_STD_STRING_VIEW
#undef ABSL_HAVE_STD_VARIANT
