"""The C++ classes through which callbacks override virtual methods."""

from __future__ import annotations

from tfraw_codegen.cpp.types import Indirect, Named
from tfraw_codegen.lower.plan import Forwarded, Forwarding


def forwarding_class(forwarding: Forwarding) -> str:
    name, on_delete = forwarding.name, forwarding.on_delete
    body = "".join(f"  {line}\n" for method in forwarding.methods for line in _definitions(forwarding.base, method))
    needs_replies = any(method.keeps_reply for method in forwarding.methods)
    return ('#include "tfraw_shim/replies.h"\n' if needs_replies else "") + (
        f"template <class Base>\nstruct {name} final : Base {{\n"
        f"  template <class... Args>\n  explicit {name}(Args&&... args) : Base(std::forward<Args>(args)...) {{}}\n"
        f"  std::function<void()> {on_delete};\n"
        f"  ~{name}() {{ if ({on_delete}) {on_delete}(); }}\n{body}}};\n"
    )


def _definitions(base: Named, method: Forwarded) -> list[str]:
    function, field = method.function, method.field
    params = ", ".join(f"{param.type} a{index}" for index, param in enumerate(function.params))
    values = ", ".join(f"static_cast<decltype(a{index})&&>(a{index})" for index in range(len(function.params)))
    tail = f"({params}){' const' if function.const else ''}"
    own = f"{function.result} {function.name}{tail}{' noexcept' if function.noexcept else ''}"
    inherited = f"this->{function.scope}::{function.name}({values})"
    if function.pure:
        inherited = f'tfraw::pure_virtual<{function.result}>("{function.name}")'
    forwarded = f"{field}({values})"
    if function.pure and function.result == Indirect(base, "*"):
        # Such a method finds a root or a parent, and its callers never expect the null that a failure gives.
        forwarded = f"[this](auto* found) {{ return found ? found : ({function.result})this; }}({forwarded})"
    if method.keeps_reply:
        forwarded = f"replies_{field}.keep({forwarded})"
    return [
        *([f"mutable tfraw::Replies<{method.signature.result}> replies_{field};"] if method.keeps_reply else []),
        f"std::function<{method.signature}> {field};",
        f"{function.result} {method.fallback}{tail} {{ return {inherited}; }}",
        f"{own} override {{ return {field} ? {forwarded} : {method.fallback}({values}); }}",
    ]
