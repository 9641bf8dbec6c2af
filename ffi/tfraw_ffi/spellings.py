"""C++ types as text, which both the generator and the engine take apart."""


def argument_texts(spelling: str) -> list[str]:
    """The template arguments that clang prints, which leaves out the defaulted ones."""
    texts, depth = [""], 0
    for character in spelling[spelling.index("<") + 1 : -1]:
        depth += (character in "<([") - (character in ">)]")
        if character == "," and depth == 0:
            texts.append("")
        else:
            texts[-1] += character
    return [text.strip() for text in texts if text.strip()]
