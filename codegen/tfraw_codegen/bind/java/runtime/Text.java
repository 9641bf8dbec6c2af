package tfraw;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.*;
import java.nio.charset.CharsetDecoder;

/** UTF-8 that loses nothing: a byte that is not valid becomes a lone surrogate, and that becomes the byte again. */
final class Text {
    private static final int ESCAPE = 0xDC00;

    private Text() {}

    static String decode(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (text.indexOf(0xFFFD) < 0) return text;
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer out = CharBuffer.allocate(bytes.length);
        while (decoder.decode(in, out, true).isError()) out.put((char) (ESCAPE | in.get() & 0xFF));
        return out.flip().toString();
    }

    static byte[] encode(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) return encodeSurrogates(text);
        }
        return text.getBytes(UTF_8);
    }

    private static byte[] encodeSurrogates(String text) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int point : text.codePoints().toArray()) {
            if (point >= ESCAPE + 0x80 && point <= ESCAPE + 0xFF) {
                out.write(point);
            } else if (Character.getType(point) == Character.SURROGATE) {
                throw new IllegalArgumentException("the string has half of a surrogate pair");
            } else {
                out.writeBytes(Character.toString(point).getBytes(UTF_8));
            }
        }
        return out.toByteArray();
    }
}
