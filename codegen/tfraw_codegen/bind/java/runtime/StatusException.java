package tfraw;

/** A failed Status, or a C++ exception. */
public class StatusException extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final int code;

    public StatusException(int code, String message) {
        super(message);
        this.code = code;
    }

    /** The Status code, such as {@code StatusCode.kNotFound.value}. */
    public int code() { return code; }
}
