/* Ingot's C API. C++ programs usually want ingot/ingot.hpp, which wraps it.
 *
 * A function that can fail returns an error, or NULL on success, and leaves its
 * results untouched when it fails. Handles are reference counted, keep alive
 * what they depend on, and may be shared between threads. Releasing NULL does
 * nothing. */

#ifndef INGOT_INGOT_H
#define INGOT_INGOT_H

#include <stddef.h>
#include <stdint.h>

#define INGOT_API __attribute__((visibility("default")))
#define INGOT_MAX_RANK 8

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ------------------------------------------------------------- */

typedef struct ingot_error ingot_error;

typedef enum ingot_error_kind {
  /* The source has a fault. The message holds the diagnostics. */
  INGOT_ERROR_PROGRAM = 1,
  /* The request is malformed: an unknown kernel, parameter, device name, stage
   * or architecture, or an argument that is missing or given twice. */
  INGOT_ERROR_USAGE = 2,
  /* An argument's type, shape, layout or contents do not suit the kernel. */
  INGOT_ERROR_DATA = 3,
  /* The device, or a tool that the request needs, is missing or failed. */
  INGOT_ERROR_DEVICE = 4,
  INGOT_ERROR_OUT_OF_MEMORY = 5,
  /* A bug in Ingot. */
  INGOT_ERROR_INTERNAL = 6
} ingot_error_kind;

INGOT_API ingot_error_kind ingot_error_get_kind(const ingot_error *error);
/* Has no final newline. Lives as long as the error. */
INGOT_API const char *ingot_error_message(const ingot_error *error);
INGOT_API void ingot_error_release(ingot_error *error);

/* Bytes that the caller owns. A NUL follows them, which `size` leaves out. */
typedef struct ingot_text {
  char *data;
  size_t size;
} ingot_text;

INGOT_API void ingot_text_release(ingot_text *text);

INGOT_API const char *ingot_version(void);

/* ---- Devices ------------------------------------------------------------ */

typedef struct ingot_device ingot_device;

/* Opens "cuda", "cuda:N", "cpu" or "sim", or fails with the reason. Only "auto"
 * chooses: the first GPU if there is one, otherwise "cpu". A GPU is opened in
 * its primary context, but "cuda:current" in the calling thread's current one,
 * which must outlive the device. */
INGOT_API ingot_error *ingot_device_open(const char *name,
                                         ingot_device **device);
INGOT_API void ingot_device_retain(ingot_device *device);
INGOT_API void ingot_device_release(ingot_device *device);

/* "cuda:N", "cpu" or "sim". Lives as long as the device. */
INGOT_API const char *ingot_device_name(const ingot_device *device);
/* One line about the hardware. Lives as long as the device. */
INGOT_API const char *ingot_device_description(const ingot_device *device);
/* The number of GPUs, or an error that says why there is none. */
INGOT_API ingot_error *ingot_gpu_count(int *count);

/* Waits for the device's own stream, and reports, once, a fault that a kernel
 * has found. So does ingot_array_download. */
INGOT_API ingot_error *ingot_device_wait(ingot_device *device);
/* Likewise for `stream`, a CUstream. */
INGOT_API ingot_error *ingot_device_wait_for(ingot_device *device,
                                             void *stream);
/* Bounds the bytes that arrays and workspace hold at once. */
INGOT_API void ingot_device_set_memory_limit(ingot_device *device,
                                             uint64_t bytes);

typedef enum ingot_counter {
  INGOT_COUNTER_LAUNCHES = 0,
  /* Blocks of memory handed out, whether new or reused from the pool. */
  INGOT_COUNTER_ALLOCATIONS = 1,
  /* Includes idle workspace, which is freed when memory runs short. */
  INGOT_COUNTER_BYTES_IN_USE = 2,
  /* Time that calls spent compiling and loading code. */
  INGOT_COUNTER_COMPILE_NANOSECONDS = 3
} ingot_counter;

/* Counts from the opening of this handle; 0 for an unknown counter. */
INGOT_API uint64_t ingot_device_counter(const ingot_device *device,
                                        ingot_counter counter);

/* What the ODE solves on a device have counted since the opening of this
 * handle. Every count only grows. */
typedef struct ingot_tally {
  /* Only code compiled with INGOT_REPORT_PROGRESS counts work, in arbitrary
   * units. An ensemble adds all of its work to `work_begun` as it starts, and
   * the same amount to `work_done` bit by bit. */
  uint64_t work_done;
  uint64_t work_begun;
  uint64_t trajectories;
  /* The trajectories that ended with status 2, 3, 4 and 5. */
  uint64_t out_of_steps;
  uint64_t step_too_small;
  uint64_t not_finite;
  uint64_t inconsistent;
  uint64_t reserved[9];
} ingot_tally;

/* Waits for no kernel, so any thread may watch a call with it. While a kernel
 * runs, some counts may lag others. After a wait they are exact. */
INGOT_API ingot_error *ingot_device_tally(ingot_device *device,
                                          ingot_tally *tally);

/* ---- Arrays ------------------------------------------------------------- */

typedef struct ingot_array ingot_array;

typedef enum ingot_dtype {
  INGOT_BOOL = 1, /* One byte, 0 or 1. */
  INGOT_U8 = 2,
  INGOT_I32 = 3,
  INGOT_I64 = 4,
  INGOT_F16 = 5,
  INGOT_BF16 = 6,
  INGOT_F32 = 7,
  INGOT_F64 = 8
} ingot_dtype;

typedef enum ingot_format {
  INGOT_DENSE = 1,
  INGOT_CSR = 2,
  INGOT_CSC = 3,
  INGOT_COO = 4
} ingot_format;

/* The type's name in the language, or NULL if `dtype` is none of the above. */
INGOT_API const char *ingot_dtype_name(ingot_dtype dtype);
/* Bytes per element, or 0 if `dtype` is none of the above. */
INGOT_API size_t ingot_dtype_size(ingot_dtype dtype);

/* Where an array's elements are.
 *
 * A sparse array has rank 2 and is canonical: its indices are in range, sorted
 * (COO by row, then column) and unique.
 *
 *   format   major                   minor
 *   CSR      shape[0] + 1 offsets    the column of each entry
 *   CSC      shape[1] + 1 offsets    the row of each entry
 *   COO      the row of each entry   the column of each entry */
typedef struct ingot_layout {
  ingot_format format;
  ingot_dtype dtype;
  int32_t rank;
  /* If not 0, a view is refused as an `out` or `inout` argument. */
  int32_t is_read_only;
  int64_t shape[INGOT_MAX_RANK];
  /* Dense only. In elements; may be zero or negative. */
  int64_t strides[INGOT_MAX_RANK];
  /* The element at index 0, or a sparse array's values. */
  void *data;
  /* Sparse only. Each index type is INGOT_I32 or INGOT_I64. */
  int64_t entries;
  void *major;
  void *minor;
  ingot_dtype major_dtype;
  ingot_dtype minor_dtype;
} ingot_layout;

/* Copies host memory to the device. A dense copy is row-major. */
INGOT_API ingot_error *ingot_array_upload(ingot_device *device,
                                          const ingot_layout *host,
                                          ingot_array **array);
/* A dense row-major array whose elements are unspecified. */
INGOT_API ingot_error *ingot_array_allocate(ingot_device *device,
                                            ingot_dtype dtype, int32_t rank,
                                            const int64_t *shape,
                                            ingot_array **array);
/* Wraps memory that the caller owns, and keeps alive until the calls that use
 * it have finished. The first such call checks that its device can reach the
 * memory, and that a sparse array is canonical. */
INGOT_API ingot_error *ingot_array_view(const ingot_layout *layout,
                                        ingot_array **array);
/* A handle without storage. Passed as an `out` argument, it is filled. */
INGOT_API ingot_error *ingot_array_empty(ingot_array **array);
INGOT_API void ingot_array_retain(ingot_array *array);
INGOT_API void ingot_array_release(ingot_array *array);
/* Also promises that `stream` is ordered after every use of the array so far,
 * and outlives it. Unless another call uses it, its memory is then freed in
 * that order, with no wait. With NULL, this is ingot_array_release. */
INGOT_API void ingot_array_release_on(ingot_array *array, void *stream);

/* NULL while the handle has no storage. Lives as long as the array. */
INGOT_API const ingot_layout *ingot_array_layout(const ingot_array *array);
/* Waits for the calls that use the array, then copies its elements in row-major
 * order, or a sparse array's values. `bytes` must be their exact size. */
INGOT_API ingot_error *ingot_array_download(const ingot_array *array,
                                            void *host, size_t bytes);
/* Likewise for a sparse array's indices, which it widens. Each count must be
 * the exact number. With a NULL pointer, that array is left out. */
INGOT_API ingot_error *ingot_array_download_indices(const ingot_array *array,
                                                    int64_t *major,
                                                    size_t major_count,
                                                    int64_t *minor,
                                                    size_t minor_count);
/* A canonical copy on `device`, in the same format, of a sparse view whose
 * entries are in any order and may repeat. Repeats are summed. The view may be
 * of host memory. An index that is out of range is an error. */
INGOT_API ingot_error *ingot_array_canonicalize(ingot_device *device,
                                                const ingot_array *view,
                                                ingot_array **array);

/* ---- Arguments ---------------------------------------------------------- */

typedef enum ingot_value_kind {
  INGOT_VALUE_NONE = 0,
  INGOT_VALUE_ARRAY = 1,
  INGOT_VALUE_BOOL = 2,
  INGOT_VALUE_INT = 3,
  INGOT_VALUE_FLOAT = 4,
  INGOT_VALUE_STRING = 5
} ingot_value_kind;

typedef struct ingot_value {
  ingot_value_kind kind;
  union {
    ingot_array *array;
    int64_t integer; /* INGOT_VALUE_BOOL too. */
    double real;
    const char *string;
  } as;
} ingot_value;

typedef struct ingot_argument {
  /* The parameter's name, or NULL to pass by position. Positional arguments
   * come first. */
  const char *name;
  ingot_value value;
} ingot_argument;

/* ---- Programs and kernels ----------------------------------------------- */

typedef struct ingot_program ingot_program;
typedef struct ingot_kernel ingot_kernel;

/* Parses and checks `size` bytes of source. `file_name` labels diagnostics and
 * may be NULL; one that ends in ".mlir" marks the source as MLIR. Code is
 * generated later, by the first call with each set of argument types. With a
 * NULL `device` the kernels can be emitted and explained, but not called. */
INGOT_API ingot_error *ingot_compile(const char *source, size_t size,
                                     const char *file_name,
                                     ingot_device *device,
                                     ingot_program **program);

typedef enum ingot_compile_flag {
  /* Scatters and products of sparse matrices too give the same bits on every
     run. */
  INGOT_DETERMINISTIC = 1,
  /* A GPU may approximate division, roots and some functions of floats. */
  INGOT_FAST_MATH = 2,
  /* Device code checks neither indices nor assertions. */
  INGOT_UNCHECKED = 4,
  /* Solves count their work, for ingot_device_tally. Results do not change. */
  INGOT_REPORT_PROGRESS = 8,
  /* A product of sparse matrices is computed as written, never avoided. */
  INGOT_NO_REASSOCIATE = 16
} ingot_compile_flag;

/* As ingot_compile. `flags` is a bitwise or of ingot_compile_flag values; any
 * other bit is a usage error. */
INGOT_API ingot_error *ingot_compile_with_flags(const char *source, size_t size,
                                                const char *file_name,
                                                ingot_device *device,
                                                uint32_t flags,
                                                ingot_program **program);
INGOT_API void ingot_program_retain(ingot_program *program);
INGOT_API void ingot_program_release(ingot_program *program);

INGOT_API size_t ingot_program_kernel_count(const ingot_program *program);
/* NULL if `index` is out of range. Lives as long as the program. */
INGOT_API const char *ingot_program_kernel_name(const ingot_program *program,
                                                size_t index);
/* `name` may be NULL if the program has one kernel. */
INGOT_API ingot_error *ingot_program_kernel(ingot_program *program,
                                            const char *name,
                                            ingot_kernel **kernel);

/* A kernel that was compiled ahead of time. Its object file defines it. */
typedef struct ingot_object ingot_object;

/* Fails if `object` has no code for `device`. The kernel can be called, but not
 * in sets, batches or panels, and not declared, emitted or explained. */
INGOT_API ingot_error *ingot_kernel_load(const ingot_object *object,
                                         ingot_device *device,
                                         ingot_kernel **kernel);
INGOT_API void ingot_kernel_retain(ingot_kernel *kernel);
INGOT_API void ingot_kernel_release(ingot_kernel *kernel);

/* A copy of `kernel` in which some untyped parameters have a type. A
 * declaration reads like "w,m,v,g=f32[N]". */
INGOT_API ingot_error *ingot_kernel_declare(const ingot_kernel *kernel,
                                            const char *declaration,
                                            ingot_kernel **declared);

typedef enum ingot_access {
  INGOT_IN = 1,
  INGOT_OUT = 2,
  INGOT_INOUT = 3
} ingot_access;

typedef struct ingot_parameter {
  const char *name;
  ingot_access access;
  int has_default;
  /* If 0, the parameter takes its argument's type and the rest is unset. */
  int has_type;
  ingot_format format;
  ingot_dtype dtype;
  int32_t rank; /* 0 for a scalar. */
} ingot_parameter;

INGOT_API size_t ingot_kernel_parameter_count(const ingot_kernel *kernel);
/* NULL if `index` is out of range. Lives as long as the kernel. */
INGOT_API const ingot_parameter *
ingot_kernel_parameter(const ingot_kernel *kernel, size_t index);

/* Enqueues the kernel on `stream`, a CUstream, or on the device's own stream if
 * that is NULL. `out` and `inout` arguments are arrays. A sparse one keeps its
 * pattern; for a new pattern, pass an empty handle. */
INGOT_API ingot_error *ingot_kernel_call(ingot_kernel *kernel,
                                         const ingot_argument *arguments,
                                         size_t count, void *stream);

/* The bytes of workspace that a call with these arguments needs. That leaves
 * out what only a running call can size, which the device provides. */
INGOT_API ingot_error *
ingot_kernel_workspace_size(ingot_kernel *kernel,
                            const ingot_argument *arguments, size_t count,
                            size_t *bytes);

/* As ingot_kernel_call, with workspace that is the caller's: device memory,
 * aligned to 256 bytes, that nothing else uses until the call has finished. */
INGOT_API ingot_error *
ingot_kernel_call_with_workspace(ingot_kernel *kernel,
                                 const ingot_argument *arguments, size_t count,
                                 void *stream, void *workspace, size_t bytes);

/* Has the effect of `sets` calls, each with the next `count` of `arguments`,
 * but makes as few launches as it can. The sets may differ in types, ranks and
 * sizes. None may write memory that another reads or writes. */
INGOT_API ingot_error *ingot_kernel_call_each(ingot_kernel *kernel,
                                              const ingot_argument *arguments,
                                              size_t count, size_t sets,
                                              void *stream);

/* As ingot_kernel_call, for arrays that do not fit the device: computes the
 * same bits, a batch of rows at a time, and returns when it has finished. Each
 * `out` argument is an empty handle, which is filled on the "cpu" device. Other
 * arrays may be there too. INGOT_ERROR_OUT_OF_MEMORY says what could not be
 * divided. */
INGOT_API ingot_error *
ingot_kernel_call_in_batches(ingot_kernel *kernel,
                             const ingot_argument *arguments, size_t count);

/* Some consecutive rows of a sparse result. */
typedef struct ingot_panel {
  /* A CSR matrix on the device, with all the columns. Retain it to keep it. */
  ingot_array *matrix;
  int64_t first_row;
  /* Those of the whole result. */
  int64_t total_rows;
  int64_t total_entries;
} ingot_panel;

/* Returns 0 to go on, and anything else to end the call, without an error. */
typedef int (*ingot_panel_receiver)(void *context, const ingot_panel *panel);

/* As ingot_kernel_call, for a product of sparse matrices that does not fit the
 * device: gives its rows to `receive` in order, in at least one panel, and
 * returns when it has finished. The kernel must write just one `out` parameter,
 * which takes no argument, and which is a product, scaled, mapped or filtered.
 * Any other kernel is a usage error. */
INGOT_API ingot_error *
ingot_kernel_call_in_panels(ingot_kernel *kernel,
                            const ingot_argument *arguments, size_t count,
                            ingot_panel_receiver receive, void *context);

/* The kernel at a stage: "ir", "fused", "gpu", "llvm", "ptx" or "cubin".
 *
 * `target` is an architecture such as "sm_90", or "cpu" or "sim". NULL means
 * the program's device, or without one the first GPU, or else "sm_75". Each
 * parameter that is not `out` needs a type, a default or an argument. */
INGOT_API ingot_error *ingot_kernel_emit(ingot_kernel *kernel,
                                         const char *stage, const char *target,
                                         const ingot_argument *arguments,
                                         size_t count, ingot_text *text);

/* An object file for x86-64 Linux, and its C header. Their symbols start with
 * `name`, or if that is NULL the kernel's. `targets` is a list such as
 * "sm_80,sm_90,cpu", and is otherwise as `target` is for ingot_kernel_emit. */
INGOT_API ingot_error *
ingot_kernel_emit_object(ingot_kernel *kernel, const char *name,
                         const char *targets, const ingot_argument *arguments,
                         size_t count, ingot_text *object, ingot_text *header);

/* What a call would do, as prose or as JSON, without running it. `target` and
 * `arguments` are as for ingot_kernel_emit. If every input has an argument, the
 * report also says which variants run, and how much workspace they need. */
INGOT_API ingot_error *ingot_kernel_explain(ingot_kernel *kernel, int as_json,
                                            const char *target,
                                            const ingot_argument *arguments,
                                            size_t count, ingot_text *text);

/* Evaluates an expression, such as "8 / 3" or "linspace(0, 1, 100)", to a weak
 * scalar, a string or an array on `device`. `label` stands for the file name in
 * diagnostics. Release the result with ingot_value_release. */
INGOT_API ingot_error *ingot_evaluate(const char *expression, const char *label,
                                      ingot_device *device, ingot_value *value);
INGOT_API void ingot_value_release(ingot_value *value);

#ifdef __cplusplus
}
#endif

#endif /* INGOT_INGOT_H */
