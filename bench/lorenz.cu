//===- lorenz.cu - Lorenz ensembles written in CUDA -----------------------===//
//
// The peers of lorenz.ing: Tsit5 with OrdinaryDiffEq.jl's PI controller.
//
// `plain` is what one would write first: a thread per trajectory, and step
// control in the state's precision. `tuned` controls steps in f32 with the
// hardware's logarithms, and gives a lane a new trajectory as soon as its own
// ends, so that no lane idles while the slowest in its warp finishes.
//
// Compile with -DREAL=float or double, and -DADAPTIVE=0 or 1.
//
//===----------------------------------------------------------------------===//

using Real = REAL;
constexpr bool IsAdaptive = ADAPTIVE;

struct State {
  Real x, y, z;
};

__device__ State operator+(State a, State b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

__device__ State operator*(Real factor, State a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

__device__ State lorenz(State u, Real rho) {
  return {10 * (u.y - u.x), u.x * (rho - u.z) - u.y,
          u.x * u.y - Real(8.0 / 3.0) * u.z};
}

/// weights[0] * slopes[0] + weights[1] * slopes[1] + ...
template <typename... Weights>
__device__ State combine(const State *slopes, double first, Weights... rest) {
  State sum = Real(first) * slopes[0];
  ((sum = sum + Real(rest) * *++slopes), ...);
  return sum;
}

struct Step {
  State end;
  State endSlope;
  State error;
};

/// Tsitouras 2011, doi:10.1016/j.camwa.2011.06.002.
__device__ Step takeStep(State u, State slope, Real rho, Real h) {
  State k[7] = {slope};
  k[1] = lorenz(u + h * combine(k, 0.161), rho);
  k[2] = lorenz(u + h * combine(k, -0.0084806554923569885, 0.33548065549235699),
                rho);
  k[3] = lorenz(u + h * combine(k, 2.8971530571054934, -6.3594484899750748,
                                4.3622954328695814),
                rho);
  k[4] = lorenz(u + h * combine(k, 5.3258648284392566, -11.748883564062828,
                                7.4955393428898362, -0.092495066361755249),
                rho);
  k[5] = lorenz(u + h * combine(k, 5.8614554429464200, -12.920969317847109,
                                8.1593678985761586, -0.071584973281400997,
                                -0.028269050394068383),
                rho);
  State end = u + h * combine(k, 0.096460766818065230, 0.01,
                              0.47988965041449957, 1.3790085741037419,
                              -3.2900695154360807, 2.3247105240997740);
  k[6] = lorenz(end, rho);
  State error =
      h * combine(k, 0.0017800110522257714, 0.00081643445965674690,
                  -0.0078808780102619960, 0.14471100717326291,
                  -0.58235716545255523, 0.45808210592918695, -1.0 / 66);
  return {end, k[6], error};
}

/// A controller judges a step, and scales `h` for the next attempt.
struct PlainController {
  Real lastNorm = Real(1e-4);

  __device__ bool accepts(State start, const Step &step, Real tol, Real &h) {
    auto square = [&](Real error, Real before, Real after) {
      Real scaled = error / (tol + tol * fmax(fabs(before), fabs(after)));
      return scaled * scaled;
    };
    Real norm = sqrt((square(step.error.x, start.x, step.end.x) +
                      square(step.error.y, start.y, step.end.y) +
                      square(step.error.z, start.z, step.end.z)) /
                     3);
    Real shrink = pow(norm, Real(0.14));
    if (norm > 1) {
      h /= fmin(shrink / Real(0.9), Real(5));
      return false;
    }
    shrink = shrink / pow(lastNorm, Real(0.08)) / Real(0.9);
    h /= fmax(fmin(shrink, Real(5)), Real(0.1));
    lastNorm = fmax(norm, Real(1e-4));
    return true;
  }
};

/// The same rule, on base-2 logarithms of the norm.
struct TunedController {
  static constexpr float LogFloor = -13.2877f; // log2(1e-4)
  float lastLog = LogFloor;

  __device__ bool accepts(State start, const Step &step, float tol, Real &h) {
    auto square = [&](float error, Real before, Real after) {
      float size = fmax(fabs(before), fabs(after));
      float scaled = __fdividef(error, tol + tol * size);
      return scaled * scaled;
    };
    float meanSquare = (square(step.error.x, start.x, step.end.x) +
                        square(step.error.y, start.y, step.end.y) +
                        square(step.error.z, start.z, step.end.z)) *
                       (1.0f / 3);
    float logNorm = __log2f(meanSquare) / 2;
    if (meanSquare > 1) {
      h *= fmaxf(0.9f * exp2f(-0.14f * logNorm), 0.2f);
      return false;
    }
    float growth = 0.9f * exp2f(0.08f * lastLog - 0.14f * logNorm);
    h *= fminf(fmaxf(growth, 0.2f), 10.0f);
    lastLog = fmaxf(logNorm, LogFloor);
    return true;
  }
};

struct Problem {
  Real t1, dt, tol;
  int fixedSteps = static_cast<int>(t1 / dt + Real(0.5));
};

template <typename Controller> struct Trajectory {
  Real rho, h;
  Real t = 0;
  State u = {1, 0, 0};
  State slope = lorenz(u, rho);
  Controller controller = {};
  /// Rejected ones too.
  int steps = 0;

  __device__ bool isDone(const Problem &problem) const {
    return IsAdaptive ? !(t < problem.t1) : steps >= problem.fixedSteps;
  }

  __device__ void advance(const Problem &problem) {
    bool isLast = IsAdaptive && h >= problem.t1 - t;
    if (isLast)
      h = problem.t1 - t;
    Real arrival = isLast ? problem.t1 : t + h;
    Step step = takeStep(u, slope, rho, h);
    ++steps;
    if (IsAdaptive && !controller.accepts(u, step, problem.tol, h))
      return;
    t = arrival;
    u = step.end;
    slope = step.endSlope;
  }

  /// `ends` is 3 x `count`.
  __device__ void save(int index, int count, Real *ends,
                       int *stepCounts) const {
    ends[index] = u.x;
    ends[count + index] = u.y;
    ends[2 * count + index] = u.z;
    stepCounts[index] = steps;
  }
};

/// Needs a thread per trajectory.
extern "C" __global__ void plain(const Real *rho, int count, Real t1, Real dt,
                                 Real tol, Real *ends, int *steps) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count)
    return;
  Problem problem = {t1, dt, tol};
  Trajectory<PlainController> trajectory = {rho[index], dt};
  while (!trajectory.isDone(problem))
    trajectory.advance(problem);
  trajectory.save(index, count, ends, steps);
}

/// Takes any grid. `taken` counts the trajectories handed out, and starts at 0.
extern "C" __global__ void tuned(const Real *rho, int count, Real t1, Real dt,
                                 Real tol, Real *ends, int *steps, int *taken) {
  int index = atomicAdd(taken, 1);
  if (index >= count)
    return;
  Problem problem = {t1, dt, tol};
  Trajectory<TunedController> trajectory = {rho[index], dt};
  // One loop, not two nested: the warp must meet again at every step.
  while (true) {
    if (trajectory.isDone(problem)) {
      trajectory.save(index, count, ends, steps);
      index = atomicAdd(taken, 1);
      if (index >= count)
        return;
      trajectory = {rho[index], dt};
    }
    trajectory.advance(problem);
  }
}
