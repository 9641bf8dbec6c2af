// Runs a SavedModel's signature on a 2 x 2 matrix:
//
//	PKG_CONFIG_PATH=$(tfraw info --path)/lib/pkgconfig go run saved_model.go FOLDER SIGNATURE INPUT OUTPUT
package main

/*
#cgo pkg-config: tfraw
#include <stdlib.h>
#include "tfraw/containers/TensorVector.h"
#include "tfraw/tensorflow_cc_saved_model_loader.h"
#include "tfraw/tensorflow_core_framework_tensor.h"
#include "tfraw/tfraw_shim_additions.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"log"
	"os"
	"unsafe"
)

func run(arguments []string, in [4]float32) (out [4]float32, err error) {
	var names [4]*C.char
	for i, argument := range arguments {
		names[i] = C.CString(argument)
		defer C.free(unsafe.Pointer(names[i]))
	}
	folder, signature, input, output := names[0], names[1], names[2], names[3]
	const float, size = C.TFRAW_DataType_DT_FLOAT, C.uint64_t(unsafe.Sizeof(in))
	shape := [2]C.int64_t{2, 2}

	var failure *C.tfraw_error // It keeps the first failure, so one check at the end will do.
	model := C.tfraw_OpenSavedModel(folder, &failure)
	defer C.tfraw_SavedModelBundle__delete(model)
	x := C.tfraw_TensorFromArray(float, &shape[0], 2, unsafe.Pointer(&in), size, &failure)
	defer C.tfraw_Tensor__delete(x)
	fetched := C.tfraw_RunSignature(model, signature, &input, 1, &x, 1, &output, 1, &failure)
	defer C.tfraw_TensorVector__delete(fetched)
	y := C.tfraw_TensorVector__get_const__int64(fetched, 0, &failure)
	C.tfraw_TensorToArray(y, float, unsafe.Pointer(&out), size, &failure)
	if failure != nil {
		defer C.tfraw_error_free(failure)
		return out, errors.New(C.GoString(failure.message))
	}
	return out, nil
}

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: saved_model FOLDER SIGNATURE INPUT OUTPUT")
	}
	out, err := run(os.Args[1:], [4]float32{1, 2, 3, 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out[0], out[1], out[2], out[3])
}
