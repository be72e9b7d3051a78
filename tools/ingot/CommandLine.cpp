//===- CommandLine.cpp - Options, help and the exit status ----------------===//

#include "tools/ingot/CommandLine.h"

#include "tools/ingot/Api.h"
#include "tools/ingot/Commands.h"

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstring>
#include <iostream>
#include <new>

using namespace ingot;
using namespace ingot::driver;

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

namespace {

/// Replaces CLI11's usage line, which would name our two positional options.
class HelpFormatter final : public CLI::Formatter {
public:
  explicit HelpFormatter(std::string usage) : usage(std::move(usage)) {
    column_width(28);
  }

  std::string make_usage(const CLI::App *, std::string) const override {
    return "\nUsage: ingot " + usage + "\n";
  }
  std::string make_positionals(const CLI::App *) const override { return ""; }
  std::string make_footer(const CLI::App *app) const override {
    return app->get_footer() + "\n";
  }

private:
  std::string usage;
};

} // namespace

static CLI::App &addCommand(CLI::App &app, const std::string &name,
                            const std::string &operands,
                            const std::string &summary,
                            const std::string &details) {
  CLI::App &command = *app.add_subcommand(name, summary);
  command.formatter(std::make_shared<HelpFormatter>(name + operands));
  command.footer(details);
  return command;
}

/// Takes one value each time, so that it does not swallow the operands after
/// it.
static void addRepeatable(CLI::App &command, const std::string &name,
                          std::vector<std::string> &values,
                          const std::string &label, const std::string &help) {
  command.add_option(name, values, help)
      ->allow_extra_args(false)
      ->option_text(label);
}

static void addKernelOptions(CLI::App &command, KernelOptions &options) {
  command.add_option("FILE", options.file)->required();
  command.add_option("WORDS", options.words);
  addRepeatable(command, "--type", options.types, "NAMES=TYPE",
                "Give untyped parameters a type; repeatable");
}

static void addCompileFlags(CLI::App &command, uint32_t &flags) {
  auto add = [&](const char *name, uint32_t flag, const char *help) {
    command.add_flag_callback(name, [&flags, flag] { flags |= flag; }, help);
  };
  add("--deterministic", INGOT_DETERMINISTIC,
      "Make scatters give the same bits on every run");
  add("--fast-math", INGOT_FAST_MATH,
      "Let a GPU approximate division and functions");
  add("--no-reassociate", INGOT_NO_REASSOCIATE,
      "Compute products of sparse matrices as they are written");
  add("--unchecked", INGOT_UNCHECKED,
      "Drop the device's index checks and assertions");
}

static void addTargetOptions(CLI::App &command, TargetOptions &options) {
  CLI::Option *arch =
      command
          .add_option("--arch", options.arch,
                      "Target this GPU architecture, sm_75 or later")
          ->option_text("sm_NN");
  command
      .add_option("--device", options.device, "Target cuda, cuda:N, cpu or sim")
      ->option_text("DEVICE")
      ->excludes(arch);
}

static constexpr const char *KernelOperands =
    " FILE [KERNEL] [NAME=VALUE...] [OPTIONS]";

static void addRun(CLI::App &app, RunOptions &options) {
  CLI::App &command = addCommand(
      app, "run", KernelOperands, "Compile a kernel and run it",
      R"(FILE is .ing or .mlir. KERNEL may be left out if the file has only one.
A VALUE is a file (.npy, .npz, .mtx, .mtx.gz, .csv) or an expression.
FILE.npz:NAME picks an array, and FILE.csv:NAME a column.
Results that no -o names are printed. Those that do not fit the device are
computed in batches. On a terminal, a long call shows its progress.

Examples:
  ingot run lorenz.ing 'rho=linspace(0, 21, 100000)' -o z=z.csv
  ingot run lorenz.ing 'rho=linspace(0, 21, 100000)' --plot z.svg
  ingot run adam.ing w=w.npy m=m.npy v=v.npy g=g.npy step=1 -o w=new.npy
  ingot run descend.ing U=u.npy G=g.mtx --type 'G=csc<f32>[R, C]' --device cuda)");
  addKernelOptions(command, options.kernel);
  addCompileFlags(command, options.kernel.flags);
  addRepeatable(
      command, "-o,--output", options.outputs, "NAME=FILE",
      "Write a result to a file; repeatable. FILE.npz alone takes the rest");
  CLI::Option *plot =
      command
          .add_option("--plot", options.plot,
                      "Draw the results that have one or two axes")
          ->option_text("FILE.svg");
  command
      .add_option("--axes", options.axes,
                  "Label the plot's axes by these vectors")
      ->option_text("X | ROWS,COLUMNS")
      ->needs(plot);
  command
      .add_option("--device", options.device,
                  "auto (the default), cuda, cuda:N, cpu or sim")
      ->option_text("DEVICE");
  command
      .add_option("--memory-limit", options.memoryLimit,
                  "Bound device memory, as in 8G")
      ->option_text("SIZE");
  command.add_flag("--time", options.time,
                   "Report compile, transfer and kernel times");
  command.callback([&] { runKernel(options); });
}

static void addCompile(CLI::App &app, CompileOptions &options) {
  CLI::App &command = addCommand(
      app, "compile", KernelOperands,
      "Print or save a kernel's code at some stage",
      R"(Each input needs a type, a default or a value; a value lends only its type.
The default target is the first GPU, or sm_75 if there is none. An object file
gets a C header beside it, and its --arch may be a list that includes cpu.

Examples:
  ingot compile adam.ing --type 'w,m,v,g=f32[N]' --arch sm_80,sm_90,cpu -o adam.o
  ingot compile adam.ing --type 'w,m,v,g=f32[N]' --arch sm_90 -o adam.ptx
  ingot compile descend.ing U=u.npy G=g.mtx --emit fused)");
  addKernelOptions(command, options.kernel);
  addCompileFlags(command, options.kernel.flags);
  command
      .add_option(
          "--emit", options.stage,
          "ir, fused, gpu, llvm, ptx, cubin or obj; by default, as -o's "
          "extension suggests, or ptx")
      ->option_text("STAGE");
  addTargetOptions(command, options.target);
  command
      .add_option("-o,--output", options.output,
                  "Write to FILE, not to standard output")
      ->option_text("FILE");
  command
      .add_option("--name", options.name,
                  "Start an object file's symbols with this")
      ->option_text("NAME");
  command.callback([&] { compileKernel(options); });
}

static void addCheck(CLI::App &app, KernelOptions &options) {
  CLI::App &command = addCommand(
      app, "check", " FILE [KERNEL] [OPTIONS]",
      "Report a program's errors; needs no GPU",
      R"(Prints nothing if the program is sound. With --type, also checks the kernel for
those types.

Examples:
  ingot check model.ing
  ingot check adam.ing adam --type 'w,m,v,g=f32[N]')");
  addKernelOptions(command, options);
  command.callback([&] { checkProgram(options); });
}

static void addExplain(CLI::App &app, ExplainOptions &options) {
  CLI::App &command = addCommand(
      app, "explain", KernelOperands,
      "Say what a call would do, without running it",
      R"(Each input needs a type, a default or a value. With a value for every input, the
report also says which variants run and how much workspace they need.

Examples:
  ingot explain adam.ing --type 'w,m,v,g=f32[N]'
  ingot explain descend.ing U=u.npy G=g.mtx --arch sm_90 --json)");
  addKernelOptions(command, options.kernel);
  addCompileFlags(command, options.kernel.flags);
  addTargetOptions(command, options.target);
  command.add_flag("--json", options.json, "Report as JSON");
  command.callback([&] { explainKernel(options); });
}

static void addDevices(CLI::App &app) {
  addCommand(app, "devices", "", "List the devices, and why any is unavailable",
             "Each line starts with a name that --device takes.")
      .callback(listDevices);
}

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

constexpr int ExitFault = 1;
constexpr int ExitUsage = 2;

/// Whether the message starts with "file:line:column: error: ".
static bool isDiagnostic(std::string_view message) {
  std::string_view firstLine = message.substr(0, message.find('\n'));
  size_t end = firstLine.find(": error: ");
  return end != std::string_view::npos && end != 0 &&
         std::isdigit(static_cast<unsigned char>(firstLine[end - 1]));
}

static int report(std::string_view message, int status) {
  std::cerr << "ingot: error: " << message << '\n';
  return status;
}

static int report(const Failure &failure) {
  int status = failure.getKind() == INGOT_ERROR_USAGE ? ExitUsage : ExitFault;
  if (failure.getKind() != INGOT_ERROR_PROGRAM && !isDiagnostic(failure.what()))
    return report(failure.what(), status);
  std::cerr << failure.what() << '\n';
  return status;
}

static int parseAndRun(int argc, const char *const *argv) {
  CLI::App app(
      "Ingot compiles array, sparse and ODE programs into fused GPU kernels.",
      "ingot");
  app.formatter(std::make_shared<HelpFormatter>("COMMAND ..."));
  app.footer(
      R"(`ingot COMMAND --help` describes a command. The exit status is 0 on success,
1 for a fault in the program, its data or the device, and 2 for a wrong command
line.

Example:
  ingot run lorenz.ing 'rho=linspace(0, 21, 100000)' -o z=z.npy)");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", io::concat("ingot ", ingot_version()),
                       "Print the version");
  app.require_subcommand(0, 1);

  RunOptions run;
  CompileOptions compile;
  KernelOptions check;
  ExplainOptions explain;
  addRun(app, run);
  addCompile(app, compile);
  addCheck(app, check);
  addExplain(app, explain);
  addDevices(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    std::vector<CLI::App *> chosen = app.get_subcommands();
    failUsage(error.what(), "; see `ingot ",
              chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help`");
  }
  if (!app.get_subcommands().empty())
    return 0;
  std::cerr << app.help();
  return ExitUsage;
}

int driver::runCommandLine(int argc, const char *const *argv) {
  try {
    int status = parseAndRun(argc, argv);
    if (!std::cout.flush())
      io::fail("cannot write to standard output: ", std::strerror(errno));
    return status;
  } catch (const Failure &failure) {
    return report(failure);
  } catch (const std::bad_alloc &) {
    return report("out of host memory", ExitFault);
  } catch (const std::exception &error) {
    return report(error.what(), ExitFault);
  }
}
