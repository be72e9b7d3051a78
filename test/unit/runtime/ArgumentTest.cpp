//===- ArgumentTest.cpp - What a call accepts -----------------------------===//

#include "test/unit/runtime/Harness.h"

namespace ingot::test {
namespace {

class ArgumentTest : public DeviceFixture {
protected:
  void SetUp() override { open("cpu"); }

  template <typename... T>
  void run(const rt::CompiledKernel &kernel, const T &...arguments) {
    rt::Executable executable(device().get(), kernel);
    call(executable, arguments...);
  }

  /// What the host function sees when `value` is passed as a `dtype`.
  template <typename T> rt::Slot pass(ingot_dtype dtype, const T &value) {
    static rt::Slot seen;
    run(makeHostOnly({scalar("s", dtype)},
                     [](rt::Call *, rt::Slot *slots) {
                       seen = slots[0];
                       return true;
                     }),
        value);
    return seen;
  }
};

TEST_F(ArgumentTest, ConvertsScalars) {
  EXPECT_EQ(pass(INGOT_F32, 0.1).real, 0.1);
  EXPECT_EQ(pass(INGOT_F16, -3).real, -3.0);
  EXPECT_EQ(pass(INGOT_I32, INT32_MIN).integer, INT32_MIN);
  EXPECT_EQ(pass(INGOT_I64, INT64_MAX).integer, INT64_MAX);
  EXPECT_EQ(pass(INGOT_U8, 255).integer, 255);
  EXPECT_EQ(pass(INGOT_BOOL, true).integer, 1);
}

TEST_F(ArgumentTest, RefusesScalarsThatDoNotFit) {
  EXPECT_FAILS(
      pass(INGOT_I32, int64_t{1} << 31), DATA,
      "argument 's' of 'check' is 2147483648, which does not fit in i32");
  EXPECT_FAILS(pass(INGOT_U8, -1), DATA, "does not fit in u8");
  EXPECT_FAILS(pass(INGOT_BOOL, 2), DATA, "does not fit in bool");
  EXPECT_FAILS(pass(INGOT_I64, UINT64_MAX), DATA, "does not fit in i64");
  EXPECT_FAILS(pass(INGOT_I64, 1.0), DATA,
               "must be a scalar of type i64, not a float");
  EXPECT_FAILS(pass(INGOT_F32, "rk4"), DATA, "not a string");
  EXPECT_FAILS(pass(INGOT_F32, Array()), DATA, "not an array");
}

TEST_F(ArgumentTest, RefusesArraysOfTheWrongType) {
  rt::CompiledKernel kernel = makeHostOnly({dense("x", INGOT_IN)});
  EXPECT_FAILS(run(kernel, device().allocate<double>({1})), DATA,
               "argument 'x' of 'check' must be a dense f32 array of rank 1, "
               "not a dense f64 array of rank 1");
  EXPECT_FAILS(run(kernel, device().allocate<float>({1, 1})), DATA,
               "not a dense f32 array of rank 2");
  EXPECT_FAILS(run(kernel, 1), DATA, "not an integer");
  EXPECT_FAILS(run(kernel, Array()), DATA, "is an empty handle");
  EXPECT_FAILS(run(kernel), USAGE, "'check' takes 1 argument(s), not 0");

  Sparse wide =
      device().upload_csr({0, 0}, std::array{int64_t{0}}, Ints(), Floats());
  EXPECT_FAILS(run(kernel, wide), DATA, "not a csr<f32> matrix");
  EXPECT_FAILS(run(makeScaleValues(device()), wide, 1, Array()), DATA,
               "must have i32 offsets and i32 column indices");
}

TEST_F(ArgumentTest, RefusesDestinationsThatOverlap) {
  rt::CompiledKernel kernel =
      makeHostOnly({dense("a", INGOT_INOUT, 2), dense("b", INGOT_INOUT, 2)});
  Array matrix = device().allocate<float>({4, 6});
  auto getColumns = [&](int first, int count) {
    return view(getData(matrix) + first, {4, count}, {6, 1});
  };
  run(kernel, getColumns(0, 3), getColumns(3, 3));
  EXPECT_FAILS(run(kernel, getColumns(0, 4), getColumns(3, 3)), DATA,
               "argument 'b' of 'check' overlaps 'a', and both are written");
  EXPECT_FAILS(run(kernel, matrix, matrix), DATA, "overlaps 'a'");
  EXPECT_FAILS(
      run(kernel, view(getData(matrix), {2, 2}, {0, 1}), getColumns(3, 3)),
      DATA,
      "argument 'a' of 'check' is written, but its elements overlap: shape [2, "
      "2] has strides [0, 1]");
}

TEST_F(ArgumentTest, RefusesOneEmptyHandleAsTwoOutputs) {
  Array y;
  EXPECT_FAILS(
      run(makeHostOnly({dense("a", INGOT_OUT), dense("b", INGOT_OUT)}), y, y),
      DATA, "argument 'b' of 'check' is an empty handle that another");
  run(makeScale(device()), device().upload(ramp(2)), 2, y);
  EXPECT_EQ(y.to_vector<float>(), ramp(2, 2));
}

TEST_F(ArgumentTest, TakesMoreArgumentsThanFitInline) {
  auto host = [](rt::Call *call, rt::Slot *slots) {
    std::array values = {slots[0].integer, slots[99].integer};
    rt::ingotRtFail(call, "from \0 to \0.", values.data(), 2);
    return false;
  };
  std::vector<ingot_value> values(100);
  for (int i = 0; i < 100; ++i)
    values[i] = makeValues(-i)[0];
  rt::Executable executable(device().get(),
                            makeHostOnly({100, scalar("s", INGOT_I32)}, host));
  EXPECT_FAILS(executable.call(values, nullptr), DATA, "from 0 to -99.");
}

TEST_F(ArgumentTest, RefusesSizesThatOverflow) {
  auto hugeOutput = [](rt::Call *call, rt::Slot *) {
    std::array<int64_t, 2> shape = {int64_t{1} << 32, int64_t{1} << 32};
    return rt::ingotRtBindOutput(call, 0, shape.data());
  };
  EXPECT_FAILS(
      run(makeHostOnly({dense("y", INGOT_OUT, 2)}, hugeOutput), Array()), DATA,
      "argument 'y' of 'check': shape [4294967296, 4294967296] is too large");
  auto hugeWorkspace = [](rt::Call *call, rt::Slot *) {
    return rt::ingotRtWorkspace(call, -1) != nullptr;
  };
  EXPECT_FAILS(run(makeHostOnly({}, hugeWorkspace)), OUT_OF_MEMORY,
               "'check' needs more than");
}

TEST_F(ArgumentTest, RefusesAStreamOnTheHost) {
  rt::Executable executable(device().get(), makeHostOnly({}));
  EXPECT_FAILS(executable.call({}, this), USAGE,
               "a stream was given, but 'check' runs on cpu");
}

TEST(NamedArgumentTest, OwnsItsValue) {
  auto method = arg("method", std::string_view("rk4 and more").substr(0, 3));
  ingot_argument argument = detail::to_argument(method);
  EXPECT_STREQ(argument.name, "method");
  ASSERT_EQ(argument.value.kind, INGOT_VALUE_STRING);
  EXPECT_STREQ(argument.value.as.string, "rk4");

  Device cpu("cpu");
  auto x = arg("x", cpu.upload(ramp(2)));
  EXPECT_EQ(detail::to_argument(x).value.kind, INGOT_VALUE_ARRAY);
  EXPECT_EQ(cpu.counter(INGOT_COUNTER_BYTES_IN_USE), 8U);
}

} // namespace
} // namespace ingot::test
