//===- Dispatcher.cpp - One device function that runs many launches -------===//
//
// Each block finds its entry by binary search, and runs that entry's member as
// the block that it would have been in a launch of its own.
//
// The members arrive optimised, and are not optimised again. Otherwise another
// multiplication might fuse with an addition, and change the result's last bit.
//
//===----------------------------------------------------------------------===//

#include "codegen/backend/Dispatcher.h"

#include "codegen/backend/HostCode.h"
#include "codegen/backend/Ptx.h"
#include "runtime/Device.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::codegen;

constexpr int64_t WordBytes = sizeof(uint64_t);

/// Links the members in, and returns their entry points.
static SmallVector<Function *> linkMembers(Module &module,
                                           ArrayRef<VariantCode> members) {
  SmallVector<Function *> functions;
  for (auto [index, member] : enumerate(members)) {
    std::unique_ptr<Module> part = check(parseBitcodeFile(
        MemoryBufferRef(member.image, member.name), module.getContext()));
    // Two specialisations of a kernel use the same names.
    Function *entry = part->getFunction(member.name);
    std::string name = "member_" + std::to_string(index);
    entry->setName(name);
    for (GlobalValue &symbol : part->global_values())
      if (&symbol != entry && !symbol.isDeclaration())
        symbol.setLinkage(GlobalValue::InternalLinkage);
    if (Linker::linkModules(module, std::move(part)))
      check(createStringError("a dispatcher's members do not link"));
    functions.push_back(module.getFunction(name));
  }
  return functions;
}

namespace {

/// Writes the search and the reading of the table, which are the same on both
/// devices. Subclasses say how a function starts, and how it runs a member.
class DispatcherBuilder {
public:
  virtual ~DispatcherBuilder() = default;

  void build(const rt::DispatcherRequest &request,
             ArrayRef<Function *> members);

protected:
  explicit DispatcherBuilder(LLVMContext &context) : b(context) {}

  /// Where a block is in the launch that it belongs to, as i32.
  struct Place {
    Value *block;
    Value *gridSize;
  };

  /// This block's index in the dispatcher's grid, as i32.
  virtual Value *getBlock() = 0;
  /// `addresses` are those of the parameters' values.
  virtual void run(Function &member, ArrayRef<Value *> addresses,
                   Place place) = 0;

  Value *loadConstant(Type *type, Value *address);

  IRBuilder<> b;
  Function *function = nullptr;

private:
  Value *locate(Value *offset);
  template <typename Field> Value *read(Value *base, int64_t offset);
  Value *findEntry(Value *block, int64_t entriesOffset);
};

class GpuBuilder final : public DispatcherBuilder {
public:
  GpuBuilder(Module &module, StringRef name,
             const rt::DispatcherRequest &request,
             ArrayRef<Function *> members);

private:
  Value *getBlock() override {
    return b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  }
  void run(Function &member, ArrayRef<Value *> addresses, Place place) override;
  Value *loadArgument(Type *type, Value *address);
};

class SimBuilder final : public DispatcherBuilder {
public:
  SimBuilder(Module &module, StringRef name, ArrayRef<Function *> members)
      : DispatcherBuilder(module.getContext()) {
    function = Function::Create(members.front()->getFunctionType(),
                                GlobalValue::ExternalLinkage, name, module);
  }

private:
  Value *getField(Value *state, size_t offset) {
    return b.CreatePtrAdd(state, b.getInt64(offset));
  }
  Value *getBlock() override {
    Value *field =
        getField(function->getArg(1), offsetof(rt::ThreadState, block));
    return b.CreateTrunc(b.CreateLoad(b.getInt64Ty(), field), b.getInt32Ty());
  }
  void run(Function &member, ArrayRef<Value *> addresses, Place place) override;
};

} // namespace

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

Value *DispatcherBuilder::loadConstant(Type *type, Value *address) {
  LoadInst *load = b.CreateLoad(type, address);
  // Lets a value that only a rare path needs be read on that path.
  load->setMetadata(LLVMContext::MD_invariant_load,
                    MDNode::get(b.getContext(), {}));
  return load;
}

Value *DispatcherBuilder::locate(Value *offset) {
  return b.CreateInBoundsPtrAdd(function->getArg(0),
                                b.CreateZExt(offset, b.getInt64Ty()));
}

/// An unsigned field, as i32.
template <typename Field>
Value *DispatcherBuilder::read(Value *base, int64_t offset) {
  Value *address = b.CreateInBoundsPtrAdd(base, b.getInt64(offset));
  return b.CreateZExt(loadConstant(b.getIntNTy(8 * sizeof(Field)), address),
                      b.getInt32Ty());
}

/// The address of the last entry that starts at or before `block`. All of a
/// block's threads read the same words, which the constant cache broadcasts.
Value *DispatcherBuilder::findEntry(Value *block, int64_t entriesOffset) {
  static_assert(offsetof(rt::DispatchEntry, firstBlock) == 0);
  Value *count = read<uint32_t>(function->getArg(0), 0);
  BasicBlock *before = b.GetInsertBlock();
  auto *loop = BasicBlock::Create(b.getContext(), "search", function);
  auto *after = BasicBlock::Create(b.getContext(), "found", function);
  b.CreateBr(loop);

  b.SetInsertPoint(loop);
  PHINode *first = b.CreatePHI(b.getInt32Ty(), 2);
  PHINode *length = b.CreatePHI(b.getInt32Ty(), 2);
  Value *half = b.CreateLShr(length, 1);
  Value *middle = b.CreateAdd(first, b.CreateMul(half, b.getInt32(WordBytes)));
  Value *hasStarted = b.CreateICmpULE(read<uint32_t>(locate(middle), 0), block);
  Value *nextFirst = b.CreateSelect(hasStarted, middle, first);
  Value *nextLength = b.CreateSub(length, half);
  first->addIncoming(b.getInt32(entriesOffset), before);
  first->addIncoming(nextFirst, loop);
  length->addIncoming(count, before);
  length->addIncoming(nextLength, loop);
  b.CreateCondBr(b.CreateICmpUGT(nextLength, b.getInt32(1)), loop, after);

  b.SetInsertPoint(after);
  return locate(nextFirst);
}

void DispatcherBuilder::build(const rt::DispatcherRequest &request,
                              ArrayRef<Function *> members) {
  using Entry = rt::DispatchEntry;
  using Parameter = rt::DispatchParameter;
  function->setDoesNotThrow();
  Value *table = function->getArg(0);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "entry", function));
  Value *block = getBlock();
  Value *entry = findEntry(block, (1 + request.countParameters()) * WordBytes);
  Value *firstBlock = read<uint32_t>(entry, 0);
  Place place = {b.CreateSub(block, firstBlock),
                 b.CreateSub(read<uint32_t>(entry, sizeof(Entry)), firstBlock)};
  Value *ownOffset = read<uint16_t>(entry, offsetof(Entry, ownOffset));
  Value *chosen = read<uint16_t>(entry, offsetof(Entry, member));

  SwitchInst *choice = nullptr;
  int64_t next = WordBytes;
  for (auto [index, member] : enumerate(members)) {
    auto *body = BasicBlock::Create(b.getContext(), "member", function);
    if (choice)
      choice->addCase(b.getInt32(index), body);
    else
      choice = b.CreateSwitch(chosen, body);
    b.SetInsertPoint(body);
    b.SetInsertPoint(b.CreateRetVoid());

    SmallVector<Value *> addresses;
    for (size_t i = 0; i < request.members[index].parameterCount; ++i) {
      Value *offset = read<uint32_t>(table, next + offsetof(Parameter, offset));
      Value *isOwn = read<uint32_t>(table, next + offsetof(Parameter, isOwn));
      addresses.push_back(
          locate(b.CreateAdd(offset, b.CreateMul(isOwn, ownOffset))));
      next += WordBytes;
    }
    run(*member, addresses, place);
  }
}

//===----------------------------------------------------------------------===//
// On a GPU
//===----------------------------------------------------------------------===//

/// Whether a member's speed depends on having many threads in flight, and not
/// on registers: its threads never meet, and it has the large blocks that the
/// scheduler gives only to code without long loops.
static bool isStreaming(const Function &member, int64_t blockSize) {
  return blockSize >= 256 &&
         none_of(instructions(member), [](const Instruction &instruction) {
           const auto *call = dyn_cast<IntrinsicInst>(&instruction);
           return call && call->isConvergent();
         });
}

GpuBuilder::GpuBuilder(Module &module, StringRef name,
                       const rt::DispatcherRequest &request,
                       ArrayRef<Function *> members)
    : DispatcherBuilder(module.getContext()) {
  function =
      Function::Create(FunctionType::get(b.getVoidTy(), b.getPtrTy(), false),
                       GlobalValue::ExternalLinkage, name, module);
  function->setCallingConv(CallingConv::PTX_Kernel);
  // The block size, among others.
  for (Attribute attribute : members.front()->getAttributes().getFnAttrs())
    if (attribute.isStringAttribute())
      function->addFnAttr(attribute);
  // Parameters from the table take registers, where a kernel's own take none.
  // Unchecked, the strides that only a last partial vector needs would take
  // Adam from 32 to 100. This allows 64, and every GPU has this many threads.
  constexpr int64_t ResidentThreads = 1024;
  if (all_of(members, [&](const Function *member) {
        return isStreaming(*member, request.blockSize);
      }))
    function->addFnAttr("nvvm.minctasm",
                        std::to_string(ResidentThreads / request.blockSize));
  // As a grid constant, the table is never copied to a thread's stack.
  function->addParamAttrs(
      0, AttrBuilder(b.getContext())
             .addByValAttr(ArrayType::get(b.getInt64Ty(), request.wordCount))
             .addAlignmentAttr(WordBytes)
             .addAttribute(Attribute::ReadOnly)
             .addAttribute("nvvm.grid_constant"));
}

Value *GpuBuilder::loadArgument(Type *type, Value *address) {
  if (type->isIntegerTy(1))
    return b.CreateTrunc(loadConstant(b.getInt8Ty(), address), type);
  if (!type->isPointerTy())
    return loadConstant(type, address);
  // The back end assumes as much of a kernel's own parameters.
  Value *global =
      loadConstant(b.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL), address);
  return b.CreateAddrSpaceCast(global, type);
}

/// The back end reads a kernel's read-only arguments through the non-coherent
/// cache, but could not tell which they are once it has been inlined.
static void markInvariantLoads(Function &kernel) {
  for (Instruction &instruction : instructions(kernel)) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || !load->isSimple())
      continue;
    SmallVector<const Value *> objects;
    getUnderlyingObjects(load->getPointerOperand(), objects);
    if (all_of(objects, [](const Value *object) {
          const auto *argument = dyn_cast<Argument>(object);
          return argument && argument->hasNoAliasAttr() &&
                 argument->onlyReadsMemory();
        }))
      load->setMetadata(LLVMContext::MD_invariant_load,
                        MDNode::get(kernel.getContext(), {}));
  }
}

void GpuBuilder::run(Function &member, ArrayRef<Value *> addresses,
                     Place place) {
  SmallVector<Value *> arguments;
  for (auto [parameter, address] : zip_equal(member.args(), addresses))
    arguments.push_back(loadArgument(parameter.getType(), address));
  markInvariantLoads(member);
  member.setCallingConv(CallingConv::C);
  InlineFunctionInfo inlined;
  InlineResult result =
      InlineFunction(*b.CreateCall(&member, arguments), inlined);
  if (!result.isSuccess())
    check(createStringError(result.getFailureReason()));
  member.eraseFromParent();

  // Only the search, in the first block, keeps the true registers.
  for (BasicBlock &block : drop_begin(*function))
    for (Instruction &instruction : make_early_inc_range(block)) {
      auto *call = dyn_cast<IntrinsicInst>(&instruction);
      Intrinsic::ID id = call ? call->getIntrinsicID() : 0;
      bool isBlock = id == Intrinsic::nvvm_read_ptx_sreg_ctaid_x;
      if (!isBlock && id != Intrinsic::nvvm_read_ptx_sreg_nctaid_x)
        continue;
      call->replaceAllUsesWith(isBlock ? place.block : place.gridSize);
      call->eraseFromParent();
    }
}

static bool isUsedIn(const Value &value, const Function &function) {
  return any_of(value.users(), [&](const User *user) {
    const auto *instruction = dyn_cast<Instruction>(user);
    return instruction ? instruction->getFunction() == &function
                       : isUsedIn(*user, function);
  });
}

/// A block runs one member, so all can have the same shared memory. Their sum
/// would lower occupancy, or not fit at all.
static void overlaySharedMemory(Module &module, ArrayRef<Function *> members) {
  constexpr Align Alignment = Align::Constant<16>();
  SmallVector<std::pair<GlobalVariable *, uint64_t>> offsets;
  uint64_t size = 0;
  for (Function *member : members) {
    uint64_t used = 0;
    for (GlobalVariable &buffer : module.globals()) {
      if (buffer.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED ||
          buffer.isDeclaration() || !isUsedIn(buffer, *member))
        continue;
      offsets.emplace_back(&buffer, used);
      used += alignTo(module.getDataLayout()
                          .getTypeAllocSize(buffer.getValueType())
                          .getFixedValue(),
                      Alignment);
    }
    size = std::max(size, used);
  }
  if (offsets.empty())
    return;

  IRBuilder<> b(module.getContext());
  auto *type = ArrayType::get(b.getInt8Ty(), size);
  auto *overlay = new GlobalVariable(
      module, type, /*isConstant=*/false, GlobalValue::InternalLinkage,
      UndefValue::get(type), "overlay", nullptr, GlobalValue::NotThreadLocal,
      NVPTXAS::ADDRESS_SPACE_SHARED);
  overlay->setAlignment(Alignment);
  for (auto [buffer, offset] : offsets) {
    buffer->replaceAllUsesWith(b.CreatePtrAdd(overlay, b.getInt64(offset)));
    buffer->eraseFromParent();
  }
}

//===----------------------------------------------------------------------===//
// On the simulator
//===----------------------------------------------------------------------===//

void SimBuilder::run(Function &member, ArrayRef<Value *> addresses,
                     Place place) {
  member.setLinkage(GlobalValue::InternalLinkage);
  Type *word = b.getInt64Ty();
  Value *words = b.CreateAlloca(word, b.getInt64(addresses.size()));
  for (auto [index, address] : enumerate(addresses))
    b.CreateStore(loadConstant(word, address),
                  getField(words, index * WordBytes));

  Type *stateType = ArrayType::get(word, sizeof(rt::ThreadState) / WordBytes);
  Value *state = b.CreateAlloca(stateType);
  b.CreateStore(b.CreateLoad(stateType, function->getArg(1)), state);
  b.CreateStore(b.CreateZExt(place.block, word),
                getField(state, offsetof(rt::ThreadState, block)));
  b.CreateStore(b.CreateZExt(place.gridSize, word),
                getField(state, offsetof(rt::ThreadState, gridSize)));
  b.CreateCall(&member, {words, state});
}

VariantCode codegen::buildDispatcher(mlir::MLIRContext &context,
                                     codegen::Target target, StringRef name,
                                     const rt::DispatcherRequest &request,
                                     ArrayRef<VariantCode> members) {
  bool isForGpu = target.kind == DeviceKind::Cuda;
  // Large parameters came with PTX 8.1, which architectures after sm_90 imply.
  bool needsNewPtx =
      request.wordCount > rt::MaxGpuWords && target.architecture <= 90;
  mlir::OwningOpRef<mlir::ModuleOp> empty =
      mlir::ModuleOp::create(mlir::UnknownLoc::get(&context));
  LLVMModule built = isForGpu ? translateForGpu(*empty, target.getName(),
                                                needsNewPtx ? "+ptx81" : "")
                              : translateForHost(*empty, HostRole::Compute);

  Module &module = built.get();
  SmallVector<Function *> functions = linkMembers(module, members);
  if (isForGpu) {
    overlaySharedMemory(module, functions);
    GpuBuilder(module, name, request, functions).build(request, functions);
  } else {
    SimBuilder(module, name, functions).build(request, functions);
  }
  std::string complaint;
  if (raw_string_ostream stream(complaint); verifyModule(module, &stream))
    check(createStringError(complaint));

  VariantCode code{name.str(),
                   built.emit(isForGpu ? CodeGenFileType::AssemblyFile
                                       : CodeGenFileType::ObjectFile)};
  for (const VariantCode &member : members) {
    code.sharedBytes = std::max(code.sharedBytes, member.sharedBytes);
    code.synchronizes |= member.synchronizes;
  }
  return code;
}
