/* Runs a SavedModel's signature on a 2 x 2 matrix: cc saved_model.c $(tfraw info --cflags --libs) */
#include <stdio.h>

#include "tfraw.h"

int main(int argc, const char** argv) {
  if (argc != 5) return fprintf(stderr, "usage: %s FOLDER SIGNATURE INPUT OUTPUT\n", argv[0]), 2;
  const int64_t shape[] = {2, 2};
  float in[] = {1, 2, 3, 4}, out[4];
  tfraw_error* error = NULL; /* It keeps the first failure, so one check at the end will do. */
  tfraw_SavedModelBundle* model = tfraw_OpenSavedModel(argv[1], &error);
  tfraw_Tensor* x = tfraw_TensorFromArray(TFRAW_DataType_DT_FLOAT, shape, 2, in, sizeof in, &error);
  const tfraw_Tensor* feeds[] = {x};
  tfraw_TensorVector* fetched = tfraw_RunSignature(model, argv[2], &argv[3], 1, feeds, 1, &argv[4], 1, &error);
  const tfraw_Tensor* y = tfraw_TensorVector__get_const__int64(fetched, 0, &error);
  tfraw_TensorToArray(y, TFRAW_DataType_DT_FLOAT, out, sizeof out, &error);
  const bool failed = error != NULL;
  if (failed) fprintf(stderr, "%s\n", error->message);
  else printf("%g %g %g %g\n", out[0], out[1], out[2], out[3]);
  tfraw_error_free(error);
  tfraw_TensorVector__delete(fetched);
  tfraw_Tensor__delete(x);
  tfraw_SavedModelBundle__delete(model);
  return failed;
}
