"""What C++ does without being asked: deducing template arguments, and converting values."""

import pytest

pytestmark = pytest.mark.builds


def test_template_arguments_are_deduced_from_the_call(on_small_base):
    printed = on_small_base("""
        import numpy as np, tfraw
        tfraw.cpp('''#include <array>
        namespace my {
            template <class T> T larger(T a, T b) { return a < b ? b : a; }
            template <class T> T total(const std::vector<T>& values, int times = 1) {
                T sum = 0;
                for (T value : values) sum += value * times;
                return sum;
            }
            template <class T, size_t N> size_t length(const std::array<T, N>&) { return N; }
            template <class T> int x_of(const T* object) { return object->x; }
            inline int x_of(const std::string&) { return -1; }
            template <class... Ts> size_t bytes(Ts... values) { return (sizeof(values) + ...); }
            struct Scale { template <class T> T twice(const T& value) const { return value + value; } };
            struct Holder { std::array<short, 3> three; };
        }''')
        my = tfraw.my
        print(my.larger(np.float32(0.1), 0), my.total([1, 2.5], times=2), my.length(my.Holder().three()))
        print(my.x_of(tfraw.base.Point(7)), my.x_of(""), my.bytes(True, np.int16(1)), my.Scale().twice("ab"))
    """)
    assert printed == ["0.10000000149011612 7.0 3", "7 -1 3 abab"]


def test_a_call_gives_the_arguments_that_a_subscript_leaves_out(on_small_base):
    printed = on_small_base("""
        import numpy as np, tfraw
        tfraw.cpp('''template <class Out, class In> Out to(In value) { return Out(value); }
            struct Maker { template <class T, class... Ts> T sum(Ts... values) const { return (T(values) + ...); } };
            template <class A, class B> B second(const std::pair<A, B>& pair) { return pair.second; }''')
        print(tfraw.to[np.int32](2.5), tfraw.to[int, float](2.5), tfraw.Maker().sum[int](1.5, True))
        print(tfraw.second((1, "two")))
    """)
    assert printed == ["2 2 2", "two"]


def test_a_specialisation_takes_only_its_own_type(on_small_base):
    printed = on_small_base("""
        import tfraw
        tfraw.cpp('''template <class T> T half(T x) { return x / 2; }
            template <> inline double half<double>(double x) { return x * 0.5 + 100; }''')
        print(tfraw.half(7), tfraw.half(7.0))
    """)
    assert printed == ["3 103.5"]


def test_a_call_that_shows_no_arguments_starts_no_compiler(on_small_base):
    printed = on_small_base("""
        import os, numpy as np, pytest, tfraw
        tfraw.cpp('''template <class T> T larger(T a, T b) { return a < b ? b : a; }
            inline int either(int) { return 0; }
            template <class T> int either(T) { return 1; }
            template <class Out, class In> Out as(In value) { return Out(value); }''')
        os.environ["CXX"] = "no-such-compiler"
        for values in ((1, 2.5), (np.float32(1), np.float64(2)), (1,), (1, 2, 3), (None, None)):
            pytest.raises(TypeError, tfraw.larger, *values)
        pytest.raises(TypeError, tfraw.either, "one")
        print(pytest.raises(TypeError, tfraw.as_, 1).value)
    """)
    assert printed == ["as_ is a template, and this call does not show its arguments. Give them first: as_[...]"]


def test_conversions_to_standard_types_and_complex_arrays(on_small_base):
    printed = on_small_base("""
        import numpy as np, pytest, tfraw
        tfraw.cpp('''#include <chrono>
            struct Nanos : std::chrono::nanoseconds { Nanos(double ticks) : std::chrono::nanoseconds(long(ticks)) {} };
            inline long ticks(std::chrono::nanoseconds time) { return time.count(); }
            struct Labelled { long label = 1; };
            struct Row : Labelled, std::vector<int> { Row() : std::vector<int>{4, 5} {} int front() { return -1; } };
            struct Name { operator std::string() const { return "four"; } };
            struct Quiet { explicit operator std::string() const { return ""; } };
            inline size_t letters(const std::string& text) { return text.size(); }
            inline void conjugate(std::complex<float>* data, int n) { while (n--) data[n] = std::conj(data[n]); }
            inline double imag_of(const std::complex<double>* z) { return z->imag(); }
        ''')
        print(tfraw.Nanos(7).count(), tfraw.ticks(tfraw.Nanos(7)))
        row = tfraw.Row()
        row.push_back(6)
        print(list(row), len(row), row[1], row.front(), tfraw.base.size_of(row))
        print(tfraw.letters(tfraw.Name()))
        pytest.raises(TypeError, tfraw.letters, tfraw.Quiet())

        z = np.complex64([1 + 2j, 3 - 4j])
        tfraw.conjugate(z, 2)
        print(z.tolist(), tfraw.imag_of(z), tfraw.imag_of(2j))
        pytest.raises(IndexError, tfraw.conjugate, z, 3)
        pytest.raises(TypeError, tfraw.conjugate, z.astype(complex), 2)
        pytest.raises(IndexError, tfraw.imag_of, [])
    """)
    assert printed == ["7 7", "[4, 5, 6] 3 5 -1 3", "4", "[(1-2j), (3+4j)] -2.0 2.0"]


def test_any_standard_base_keeps_its_conversions(on_small_base):
    printed = on_small_base("""
        import datetime, pytest, tfraw
        tfraw.cpp('''#include <chrono>
            #include <complex>
            #include <optional>
            struct Nanos : std::chrono::nanoseconds { Nanos(long ticks) : duration(ticks) {} };
            inline double real_micros(std::chrono::duration<double, std::micro> time) { return time.count(); }
            inline long micros(std::chrono::microseconds time) { return time.count(); }
            struct Maybe : std::optional<int> { Maybe(int value) : optional(value) {} };
            inline int or_zero(const std::optional<int>& maybe) { return maybe.value_or(0); }
            struct Two : std::pair<int, double> { Two() : pair(1, 2.5) {} };
            inline int first(const std::pair<int, double>& pair) { return pair.first; }
            struct Turn : std::complex<double> { Turn() : complex(0, 1) {} };
            struct Next : std::function<int(int)> { Next() : function([](int x) { return x + 1; }) {} };
            struct Label : std::string { using std::string::string; };
            inline size_t letters(const Label& label) { return label.size(); }
            struct Millis : std::chrono::milliseconds { using duration::duration; };
            inline int at_two(std::function<int(int)> function) { return function(2); }
        ''')
        print(tfraw.real_micros(tfraw.Nanos(1500)), tfraw.micros(tfraw.Nanos(2000)))
        pytest.raises(ValueError, tfraw.micros, tfraw.Nanos(1500))
        print(tfraw.or_zero(tfraw.Maybe(4)), tfraw.first(tfraw.Two()), tuple(tfraw.Two()), complex(tfraw.Turn()))
        print(tfraw.Next()(1), tfraw.at_two(tfraw.Next()), callable(tfraw.Two()))
        print(tfraw.Label("one"), tfraw.letters("four"), tfraw.Millis(datetime.timedelta(seconds=2)).count())
    """)
    assert printed == ["1.5 2", "4 1 (1, 2.5) 1j", "2 3 False", "one 4 2000"]


def test_a_string_of_any_name_may_stand_beside_its_size(on_small_base, tmp_path):
    (tmp_path / "rules.toml").write_text('[types]\nstring_view = ["Text"]\n')
    printed = on_small_base("""
        import tfraw
        tfraw.cpp('''struct Text : std::string_view { using std::string_view::string_view; };
            inline size_t spare(Text key, size_t key_size) { return key_size - key.size(); }''', rules="rules.toml")
        print(tfraw.spare("abc", 5))
    """)
    assert printed == ["2"]


def test_one_error_names_every_handle_that_an_add_on_uses(on_small_base, tmp_path):
    (tmp_path / "job.h").write_text("#pragma once\nstruct Job { int size = 2; };\n")
    (tmp_path / "cost.h").write_text("#pragma once\nstruct Cost { int cents; };\n")
    (tmp_path / "price.h").write_text(
        '#include "job.h"\n#include "cost.h"\ninline Cost price(const Job& job) { return {3 * job.size}; }\n'
    )
    message, cents = on_small_base("""
        import re, pytest, tfraw
        tfraw.include("price.h")
        print(message := str(pytest.raises(TypeError, tfraw.Job).value))
        eval(re.findall(r"tfraw.include\\(.*?\\)", message)[-1])
        print(tfraw.price(tfraw.Job()).cents())
    """)
    assert f'tfraw.include("{tmp_path}/job.h", "{tmp_path}/cost.h") binds them all' in message and cents == "6"
