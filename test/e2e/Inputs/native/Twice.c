/* Prints where twice.ing ran, its launches and its result. */

#include <ingot/ingot.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef AHEAD_OF_TIME
#include "twice.h"
#endif

static void check(ingot_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", ingot_error_message(error));
  exit(1);
}

static void call(ingot_device *device, ingot_array *x, ingot_array *y) {
  ingot_kernel *kernel = NULL;
#ifdef AHEAD_OF_TIME
  check(twice_load(device, &kernel));
  check(twice_call(kernel, x, y, NULL));
#else
  const char *source = "kernel twice(x: f32[N], out y) { y = 2 * x }";
  ingot_argument arguments[] = {{NULL, {INGOT_VALUE_ARRAY, {x}}},
                                {NULL, {INGOT_VALUE_ARRAY, {y}}}};
  ingot_program *program = NULL;
  check(ingot_compile(source, strlen(source), NULL, device, &program));
  check(ingot_program_kernel(program, NULL, &kernel));
  ingot_program_release(program);
  check(ingot_kernel_call(kernel, arguments, 2, NULL));
#endif
  ingot_kernel_release(kernel);
}

int main(int argc, char **argv) {
  float values[] = {1, 2, 3};
  ingot_layout host = {.format = INGOT_DENSE,
                       .dtype = INGOT_F32,
                       .rank = 1,
                       .shape = {3},
                       .strides = {1},
                       .data = values};
  ingot_device *device = NULL;
  ingot_array *x = NULL, *y = NULL;
  check(ingot_device_open(argv[argc - 1], &device));
  check(ingot_array_upload(device, &host, &x));
  check(ingot_array_empty(&y));
  call(device, x, y);
  check(ingot_array_download(y, values, sizeof values));
  printf("%s %d %g\n", ingot_device_name(device),
         (int)ingot_device_counter(device, INGOT_COUNTER_LAUNCHES), values[2]);
  return 0;
}
