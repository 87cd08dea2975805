// The two stacks of a thread are coroutines. One asks the other to run something, and until that is
// done runs whatever it is asked to in turn.
#include "core/deep_stack.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>
#include <exception>
#include <utility>

#include "core/error.h"

// AddressSanitizer has to be told. These exist only where it is linked in.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __sanitizer_start_switch_fiber(void** frames, const void* bottom, size_t bytes);
extern "C" void __sanitizer_finish_switch_fiber(void* frames, const void** bottom, size_t* bytes);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace crosswind {
namespace {

constexpr bool kSanitized = __has_feature(address_sanitizer);
constexpr size_t kStackBytes = size_t{kSanitized ? 1024 : 256} << 20;
constexpr size_t kGuardBytes = size_t{1} << 20;

class Stacks {
 public:
  Stacks() = default;
  Stacks(const Stacks&) = delete;
  ~Stacks() {
    // A call of exit() may bring us here on the deep stack itself.
    if (deep_.bottom != nullptr && current_ == &own_) {
      munmap(const_cast<void*>(deep_.bottom), deep_.bytes);
    }
  }

  static Stacks& of_this_thread() {
    thread_local Stacks stacks;
    return stacks;
  }

  void run(bool deep, const std::function<void()>& work) {
    if (deep == (current_ == &deep_)) {
      work();
      return;
    }
    if (deep_.bottom == nullptr) {
      make_deep_stack();
    }
    request_ = &work;
    change_stacks();
    serve_requests();
    if (failure_) {
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

 private:
  struct Stack {
    ucontext_t context{};
    const void* bottom = nullptr;
    size_t bytes = 0;
  };

  void make_deep_stack() {
    void* memory = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) {
      throw Error(ErrorKind::OutOfMemory, "there is no address space for a stack of {} MiB",
                  kStackBytes >> 20);
    }
    mprotect(memory, kGuardBytes, PROT_NONE);
    deep_.bottom = memory;
    deep_.bytes = kStackBytes;
    getcontext(&deep_.context);
    deep_.context.uc_stack = {.ss_sp = memory, .ss_size = kStackBytes};
    makecontext(&deep_.context, start_deep_stack, 0);
  }

  // It gets its turn only with a request, and so never returns.
  static void start_deep_stack() {
    Stacks& stacks = of_this_thread();
    if constexpr (kSanitized) {
      __sanitizer_finish_switch_fiber(nullptr, &stacks.own_.bottom, &stacks.own_.bytes);
    }
    stacks.serve_requests();
  }

  void serve_requests() {
    while (const std::function<void()>* work = std::exchange(request_, nullptr)) {
      try {
        (*work)();
      } catch (...) {
        failure_ = std::current_exception();
      }
      change_stacks();
    }
  }

  // Returns when the other stack changes back.
  void change_stacks() {
    Stack* const from = std::exchange(current_, current_ == &own_ ? &deep_ : &own_);
    void* sanitizer_frames = nullptr;
    if constexpr (kSanitized) {
      __sanitizer_start_switch_fiber(&sanitizer_frames, current_->bottom, current_->bytes);
    }
    // A change of stacks also sets the signal mask, which is the thread's and has to stay.
    pthread_sigmask(SIG_SETMASK, nullptr, &current_->context.uc_sigmask);
    swapcontext(&from->context, &current_->context);
    if constexpr (kSanitized) {
      __sanitizer_finish_switch_fiber(sanitizer_frames, nullptr, nullptr);
    }
  }

  Stack own_;
  Stack deep_;
  Stack* current_ = &own_;
  const std::function<void()>* request_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

void run_on_deep_stack(const std::function<void()>& work) {
  Stacks::of_this_thread().run(true, work);
}

void run_on_own_stack(const std::function<void()>& work) {
  Stacks::of_this_thread().run(false, work);
}

}  // namespace crosswind
