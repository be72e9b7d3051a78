//===- Ensemble.cpp - One ensemble over many GPUs and machines ------------===//
//
// mpirun -n 8 ingot-mpi-ensemble cuda 1000000000 [FILE]
//
// Prints the statistics of z. FILE gets each trajectory's, as raw doubles.
//
//===----------------------------------------------------------------------===//

#include "share.h"

#include <ingot/ingot.hpp>
#include <mpi.h>

#include <cmath>
#include <iostream>

/// Gives the ranks of one machine a GPU each, in turn.
static ingot::Device openDevice(const std::string &kind) {
  if (kind != "cuda")
    return ingot::Device(kind);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                      &machine);
  int place = 0;
  MPI_Comm_rank(machine, &place);
  MPI_Comm_free(&machine);
  // If there is none, opening the first says why.
  int gpus = 1;
  ingot_error_release(ingot_gpu_count(&gpus));
  return ingot::Device("cuda:" + std::to_string(place % gpus));
}

/// Each rank writes its own part of one file.
static void write(const char *path, int64_t total, int64_t first,
                  const std::vector<double> &values) {
  MPI_File file = MPI_FILE_NULL;
  constexpr auto Bytes = static_cast<int64_t>(sizeof(double));
  if (MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY,
                    MPI_INFO_NULL, &file) != MPI_SUCCESS ||
      MPI_File_set_size(file, total * Bytes) != MPI_SUCCESS ||
      !std::in_range<int>(values.size()) ||
      MPI_File_write_at_all(file, first * Bytes, values.data(),
                            static_cast<int>(values.size()), MPI_DOUBLE,
                            MPI_STATUS_IGNORE) != MPI_SUCCESS ||
      MPI_File_close(&file) != MPI_SUCCESS)
    throw std::runtime_error(std::string("cannot write ") + path);
}

static void run(std::span<char *> words) {
  int64_t total = words.size() > 2 ? std::strtoll(words[2], nullptr, 10) : 0;
  if (total < 1 || words.size() > 4)
    throw std::runtime_error("expected DEVICE TRAJECTORIES [FILE]");
  int rank = 0, ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  auto findFirst = [&](int64_t own) {
    return total / ranks * own + std::min(own, total % ranks);
  };
  int64_t first = findFirst(rank);

  ingot::Kernel share = ingot::load(share_object, openDevice(words[1]));
  ingot::Array z, ownSums;
  share(first, findFirst(rank + 1) - first, total, z, ownSums);

  std::vector<double> sums = ownSums.to_vector<double>();
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()),
                MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (words.size() == 4)
    write(words[3], total, first, z.to_vector<double>());
  auto count = static_cast<double>(total);
  double mean = sums[0] / count;
  if (rank == 0)
    std::cout << "mean " << mean << ", spread "
              << std::sqrt(std::max(sums[1] / count - mean * mean, 0.0))
              << ", failed " << sums[2] << '\n';
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  try {
    run(std::span(argv, argc));
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << '\n';
    // The other ranks may be waiting for this one.
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
