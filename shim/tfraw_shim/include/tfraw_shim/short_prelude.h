// What a small add-on is compiled with, in place of all the default headers. Each header more would slow every one.
#pragma once

#include "tfraw_shim/checks.h"

#include "tensorflow/core/framework/tensor.h"
#include "tfraw_shim/callbacks.h"
