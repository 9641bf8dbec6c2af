package tfraw;

/** A constant of a C++ enum. */
public interface Enumerator {
    /** Its number in C++, which need not be its ordinal. */
    long number();
}
