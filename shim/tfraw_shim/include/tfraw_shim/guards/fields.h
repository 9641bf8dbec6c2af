// Reads private fields, for guards that no public member can inform. An explicit instantiation may name one.
#pragma once

namespace tfraw::fields {

template <class Tag, auto member>
struct Exposure {
  friend auto member_for(Tag) { return member; }
};

}  // namespace tfraw::fields

// Defines `name(object)`, which gives that field. Use it in namespace tfraw::fields.
#define TFRAW_EXPOSE(name, Class, field)               \
  struct name##_tag {                                  \
    friend auto member_for(name##_tag);                \
  };                                                   \
  template struct Exposure<name##_tag, &Class::field>; \
  inline auto& name(const Class& object) { return const_cast<Class&>(object).*member_for(name##_tag{}); }
