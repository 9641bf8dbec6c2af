"""A `--header` that is planned on top of the default headers gives what planning them together does."""

from pathlib import Path

import pytest

from tfraw_codegen import analysis
from tfraw_codegen.emit.manifest import manifest_of
from tfraw_codegen.request import Request

HEADER = """
#include <map>
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/framework/allocator.h"
namespace tensorflow {
class Graph;
inline bool operator<(const TensorShape& a, const TensorShape& b) { return a.dims() < b.dims(); }
inline std::string DataTypeString(const Tensor& tensor) { return DataTypeString(tensor.dtype()); }
}
namespace my {
enum class Mode { kFast, kExact };
using Shapes = std::map<int, tensorflow::TensorShape>;
struct Counting : tensorflow::AllocatorWrapper {
  using AllocatorWrapper::AllocatorWrapper;
  Shapes shapes(const tensorflow::Graph& graph, Mode mode = Mode::kFast) const;
  template <class T> T first();
};
}
"""


def described(bindings):
    manifest = manifest_of(bindings, "")
    entries = (entry for part in ("classes", "enums", "functions", "unbound") for entry in manifest[part])
    names = (*bindings.aliases.items(), *bindings.templates, *bindings.notes)
    return {*map(repr, entries), *names}


@pytest.mark.long
def test_both_ways_give_the_same_interface(tmp_path, monkeypatch):
    (tmp_path / "my.h").write_text(HEADER)
    request = Request(headers=(tmp_path / "my.h", Path("tensorflow/core/lib/histogram/histogram.h")))
    apart = analysis.analyse_request(request)
    monkeypatch.setattr(analysis, "changes_plans_of", lambda *_: True)
    together = analysis.analyse_request(request)
    assert apart.parts and not together.parts
    assert described(apart.bindings) ^ described(together.bindings) == set()
