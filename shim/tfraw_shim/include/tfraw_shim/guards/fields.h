// Reads private fields, for guards that no public member can inform. An explicit instantiation may name one.
//
// A release that lacks the field must still compile every guard. There its reader calls a function that is defined
// nowhere, so the linker leaves out, and reports, just the thunks that reach it.
#pragma once

#include <type_traits>

namespace tfraw::fields {

template <class Tag, auto member>
struct Exposure {
  friend auto member_for(Tag) { return member; }
};

// A name that both bases have is ambiguous here, whatever its access.
struct Nothing {};
template <class Class, class StandIn>
struct Both : std::conditional_t<std::is_final_v<Class>, Nothing, Class>, StandIn {
  ~Both();
};

template <class Tag, class Class>
constexpr bool has = std::is_same_v<typename Tag::Owner, Class>;

template <class Tag, class Class>
auto& read(const Class& object) {
  if constexpr (has<Tag, Class>) {
    return const_cast<Class&>(object).*member_for(Tag{});
  } else {
    return private_field_is_gone(Tag{}).*member_for(Tag{});
  }
}

}  // namespace tfraw::fields

// Defines `name(object)`, which gives that field. Use it in namespace tfraw::fields. The last argument is a type that
// the guards compile with if the field is gone.
#define TFRAW_EXPOSE(name, Class, field, ...)                                                     \
  struct name##_stand_in {                                                                        \
    __VA_ARGS__ field;                                                                            \
  };                                                                                              \
  template <class T>                                                                              \
  auto name##_owner(int) -> decltype(void(&T::field), std::add_pointer_t<name##_stand_in>());     \
  template <class T>                                                                              \
  std::add_pointer_t<Class> name##_owner(long);                                                   \
  struct name##_tag {                                                                             \
    using Owner = std::remove_pointer_t<decltype(name##_owner<Both<Class, name##_stand_in>>(0))>; \
    friend auto member_for(name##_tag);                                                           \
  };                                                                                              \
  name##_stand_in& private_field_is_gone(name##_tag);                                             \
  template struct Exposure<name##_tag, &name##_tag::Owner::field>;                                \
  inline auto& name(const Class& object) { return read<name##_tag>(object); }
