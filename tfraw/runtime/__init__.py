"""Names that pickles and mixins written for tfraw 0.1.0 refer to. Nothing in tfraw imports them."""
