"""The project's own listing, and JavaCPP's real pages where they are at hand."""

import pytest

from support import REFERENCE_PAGES, SAMPLE_LISTINGS, needs_reference_pages
from tfraw_codegen.listings import REFERENCE_LISTING, read_listings


def test_reference_listing_reads_cleanly():
    listing = read_listings([REFERENCE_LISTING])
    assert (len(listing.members), listing.problems) == (162, ())


@needs_reference_pages
def test_reference_listing_names_what_the_five_pages_do():
    pages, ours = read_listings(REFERENCE_PAGES), read_listings([REFERENCE_LISTING])
    assert set(ours.members) == set(pages.members)
    assert set(ours.classes) == set(pages.classes)
    assert pages.problems == ()


@needs_reference_pages
@pytest.mark.parametrize(
    ("page", "count", "example"),
    [
        ("Allocator.uses.txt", 23, "new Tensor(Allocator a, int type, TensorShape shape)"),
        ("FunctionLibraryDefinition.txt", 37, "new FunctionLibraryDefinition(Pointer p)"),
        ("KernelAndDeviceOp.txt", 14, '@Cast("tensorflow::DataType") int KernelAndDeviceOp.input_type(int i)'),
        ("OpKernelContext.Params.txt", 69, "static int OpKernelContext.Params.kNeverForward"),
        ("Stage.Attrs.uses.txt", 19, "static Stage.Attrs Stage.Capacity(long x)"),
        ("html/TF_Buffer.jdk26.html", 11, '@Cast("size_t") long TF_Buffer.length()'),
        ("html/TF_WhileParams.uses.jdk25.html", 5, "static void tensorflow.TF_AbortWhile(TF_WhileParams params)"),
        ("html/TensorBuffer.jdk8.html", 6, "new TensorBuffer(Pointer data_ptr)"),
        ("html/TensorBuffer.uses.jdk8.html", 5, "new TensorReference(TensorBuffer test_buffer)"),
        ("html/WrappedAllocator.jdk8.html", 9, "@MemberGetter Allocator WrappedAllocator.first()"),
    ],
)
def test_real_page(page, count, example):
    listing = read_listings([SAMPLE_LISTINGS / page])
    assert (len(listing.members), listing.problems) == (count, ())
    assert example in [member.signature() for member in listing.members]
