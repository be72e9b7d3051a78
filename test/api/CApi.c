/* A program in C, which CApiTest.cpp runs. */

#include <ingot/ingot.h>

#include <string.h>

/* Writes the squares of 0, 1, 2 and 3, times `scale`, to `result`. */
ingot_error *computeSquares(const char *name, double scale, double *result) {
  const char *source = "kernel k(x, scale, out y) { y = scale * x^2 }";
  ingot_device *device = NULL;
  ingot_program *program = NULL;
  ingot_kernel *kernel = NULL;
  ingot_argument arguments[3] = {
      {NULL, {INGOT_VALUE_NONE, {NULL}}},
      {"y", {INGOT_VALUE_ARRAY, {NULL}}},
      {"scale", {INGOT_VALUE_FLOAT, {.real = scale}}}};

  ingot_error *error = ingot_device_open(name, &device);
  if (!error)
    error = ingot_compile(source, strlen(source), NULL, device, &program);
  if (!error)
    error = ingot_program_kernel(program, NULL, &kernel);
  if (!error)
    error = ingot_evaluate("arange(4)", NULL, device, &arguments[0].value);
  if (!error)
    error = ingot_array_empty(&arguments[1].value.as.array);
  if (!error)
    error = ingot_kernel_call(kernel, arguments, 3, NULL);
  if (!error)
    error = ingot_array_download(arguments[1].value.as.array, result,
                                 4 * sizeof(double));

  ingot_value_release(&arguments[0].value);
  ingot_array_release(arguments[1].value.as.array);
  ingot_kernel_release(kernel);
  ingot_program_release(program);
  ingot_device_release(device);
  return error;
}
