"""Templates and subclasses, which make an add-on when they are used."""

import pytest

pytestmark = pytest.mark.builds


def test_function_templates(on_small_base):
    printed = on_small_base("""
        import numpy as np, pytest, tfraw
        from tfraw.base import Colour, Point
        point = Point(3)
        print(point.scaled(), point.scaled[np.float32](0.5), Point.scaled[np.float32](point, 2))
        print(Point.code[Colour.kGreen](), pytest.raises(TypeError, Point.code).value)
        tfraw.cpp('''namespace my {
            template <class T, int N> std::vector<T> repeated(const T& value) { return std::vector<T>(N, value); }
            template <class T> int first_x(const typename std::vector<T>::value_type& item) { return item.x; }
            template <class... Ts> int count(Ts&&... values) { return sizeof...(values); }
            template <class T> void checked() { static_assert(sizeof(T) == 1, "one byte, please"); }
        }''')
        print(list(tfraw.my.repeated[str, 2]("a")), tfraw.my.first_x[Point](5), tfraw.my.count[bool, "short"](True, 2))
        for template, argument in ((tfraw.my.checked, np.int64), (tfraw.my.first_x, "Nothing")):
            print(pytest.raises(tfraw.BuildError, template.__getitem__, argument).value)
        print(pytest.raises(TypeError, tfraw.my.checked.__getitem__, 1.5).value)
    """)
    assert printed[0] == "3 1.5 6.0" and printed[1].startswith("11 base.Point.code is a template")
    assert printed[2] == "['a', 'a'] 5 2"
    assert "one byte, please" in printed[3] and "Nothing" in printed[4] and "no template argument" in printed[5]


def test_a_class_template_with_dependent_members(on_small_base):
    printed = on_small_base("""
        import numpy as np, tfraw
        tfraw.cpp('''template <class T, int N> class Ring {
            std::vector<T> items;
           public:
            using Items = std::vector<T>;
            void push(typename Items::const_reference item) { items.push_back(item); }
            typename Items::value_type last() const { return items.back(); }
            int capacity() const { return N; }
            template <class U> U last_as() const { return U(last()); }
        };''')
        tfraw.cpp('''namespace my { enum Kind { kOne, kTwo };
            template <Kind> struct Of { int get() { return 2; } };
            template <> struct Of<kOne> { int get() { return 1; } }; }''')
        assert tfraw.my.Of[tfraw.my.kOne]().get() == 1
        ring = tfraw.Ring[np.float64, 4]()
        ring.push(2.5)
        print(ring.last(), ring.capacity(), ring.last_as[np.int8](), type(ring) is tfraw.Ring["double", 4])
    """)
    assert printed == ["2.5 4 2 True"]


def test_subclasses(on_small_base):
    printed = on_small_base("""
        import tfraw
        from tfraw.base import Animal, Sealed

        class Pet(Animal):
            def stroke(self):
                return "purr"

        class Cat(Pet):
            def name(self):
                return "cat, an " + super().name()
            def sound(self):
                return self.stroke()

        print(Cat().describe())
        for base, name in ((Animal, "legs"), (Sealed, "value")):
            try:
                type("Mine", (base,), {name: lambda self: 2})
            except TypeError as error:
                print(error)
    """)
    assert printed[0] == "cat, an animal says purr"
    assert printed[1] == "Mine cannot override legs: it is final" and printed[2].endswith("it is final")


def test_nothing_but_a_subscript_or_an_override_starts_a_compiler(on_small_base):
    printed = on_small_base(
        """
        import pydoc, tfraw
        class Roomy(tfraw.base.Sealed):
            def more(self):
                return self.value() + 1
        pydoc.render_doc(tfraw.base.Point)
        print(Roomy().more(), hasattr(tfraw.base.Point, "code"), hasattr(tfraw, "nothing"))
        try:
            tfraw.base.Point.code[tfraw.base.Colour.kRed]
        except tfraw.BuildError as error:
            print("CXX" in str(error))
        """,
        CXX="no-such-compiler",
    )
    assert printed == ["2 True False", "True"]


def test_a_subclass_inherits_constructors_and_answers_with_references(on_small_base):
    printed = on_small_base("""
        import tfraw
        tfraw.cpp('''
            struct Sized { explicit Sized(int size) : size(size) {} virtual ~Sized() = default; int size; };
            class Shelf : public Sized {
                using Sized::Sized;
               public:
                virtual const std::string& label(int index) const = 0;
                virtual const std::vector<int>& widths() const = 0;
                virtual std::string_view unit() const = 0;
                std::string describe() const {
                    const auto &first = label(0), &second = label(1);
                    const auto in = unit();
                    return first + second + std::to_string(widths().back() * size) + std::string(in);
                }
            };''')

        class Mine(tfraw.Shelf):
            def label(self, index):
                return "ab"[index] * 20
            def widths(self):
                return [1, 2]
            def unit(self):
                return "cm"

        print(Mine(3).describe())
    """)
    assert printed == ["a" * 20 + "b" * 20 + "6cm"]


def test_operators_and_noexcept_methods_are_overridden_and_a_second_base_is_refused(on_small_base):
    printed = on_small_base("""
        import pytest, tfraw
        tfraw.cpp('''
            enum class Byte : uint8_t { kHigh = 200 };
            struct Functor {
                virtual ~Functor() = default;
                virtual int operator()(int x) { return x; }
                virtual Byte byte() const noexcept { return Byte::kHigh; }
                int apply(int x) { return (*this)(x) + int(byte()); }
            };''')

        class Seven(tfraw.Functor):
            def __call__(self, x):
                return 7 * super().__call__(x)

        print(Seven().apply(3), int(tfraw.Byte.kHigh))
        print(pytest.raises(TypeError, type, "Both", (tfraw.Functor, tfraw.base.Animal), {"name": str}).value)
    """)
    assert printed == ["221 200", "Both cannot override Animal.name: it can have only one C++ base"]


def test_explicit_specializations_whose_arguments_are_local_names(on_small_base):
    printed = on_small_base("""
        import tfraw
        tfraw.cpp('''namespace my {
            enum class Kind { kOne, kTwo };
            constexpr Kind kLast = Kind::kTwo;
            constexpr int kThree = 3;
            template <Kind, int, unsigned char> struct Of { int get() { return 0; } };
            template <> struct Of<Kind::kOne, -kThree, 0> { int get() { return 1; } };
            template <> struct Of<kLast, 0, kThree + 197> { int get() { return 2; } };
        }''')
        Of, Kind = tfraw.my.Of, tfraw.my.Kind
        print(Of[Kind.kOne, -3, 0]().get(), Of[Kind.kTwo, 0, 200]().get())
    """)
    assert printed == ["1 2"]
