#include "rewrite.h"

#include <algorithm>
#include <initializer_list>
#include <set>

#include "tokens.h"

namespace cudacpu {
namespace {

// Names that begin like this are CUDA's, and the backend lacks them. The compiler reports any
// other missing name as undeclared.
constexpr std::string_view unsupported[] = {
    "__managed__",
    "__shfl",
    "__ballot",
    "__syncwarp",
    "__any_sync",
    "__all_sync",
    "__activemask",
    "__match_a",
    "__reduce_",
    "__syncthreads_",
    "__half",
    "__nv_bfloat",
    "cudaGraph",
    "cudaArray",
    "cudaTexture",
    "cudaSurface",
    "cudaCreateTexture",
    "cudaBindTexture",
    "cudaMallocPitch",
    "cudaMalloc3D",
    "cudaMallocArray",
    "cudaMemcpy2D",
    "cudaMemcpy3D",
    "cudaMemcpyPeer",
    "cudaMemPool",
    "cudaIpc",
    "cudaLaunchKernel",
    "cudaLaunchCooperative",
    "cudaFuncSet",
    "cudaFuncGet",
    "cudaGetSymbol",
    "cudaStreamAttach",
    "cudaStreamBeginCapture",
    "cudaMemRangeGet",
    "cudaDeviceSetLimit",
    "cuInit",
};

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

class Rewriter {
 public:
  explicit Rewriter(std::string_view source) : source_(source), tokens_(tokenize(source)) {}

  Rewritten run() {
    for (int i = 0; i < size(); ++i) {
      const Token& token = tokens_[i];
      if (token.in_library) {
        if (starts_with(token.text, "cuda") && is(i + 1, {"("}) && !is(i - 1, {"*"})) {
          runtime_calls_.insert(token.text);
        }
      } else if (token.text == "<<<" && !is(i - 1, {"operator"})) {
        rewrite_launch(i);
      } else if (token.text == "__shared__") {
        rewrite_shared(i);
      } else if (token.text == "__noinline__" && !is(i - 1, {"(", ","})) {
        replace(i, "");
      } else if (runtime_calls_.count(token.text) != 0 && is(i + 1, {"("})) {
        mark_if_unread(i);
      } else if (token.is_word()) {
        refuse_if_unsupported(i);
      }
    }
    return {apply_edits(), errors_};
  }

 private:
  struct Edit {
    std::size_t offset;
    std::size_t length;
    std::string text;
  };

  int size() const { return static_cast<int>(tokens_.size()); }
  bool is_word(int i) const { return i >= 0 && i < size() && tokens_[i].is_word(); }
  bool is(int i, std::initializer_list<std::string_view> choices) const {
    return i >= 0 && i < size() &&
           std::find(choices.begin(), choices.end(), tokens_[i].text) != choices.end();
  }

  void replace(int i, const std::string& text) {
    edits_.push_back({tokens_[i].offset, tokens_[i].text.size(), text});
  }
  void insert(std::size_t offset, const std::string& text) { edits_.push_back({offset, 0, text}); }
  void error(int i, const std::string& text) {
    errors_.push_back(std::string(tokens_[i].file) + ":" + std::to_string(tokens_[i].line) +
                      ": error: " + text);
  }

  int nesting(int i) const { return is(i, {"(", "[", "{"}) ? 1 : is(i, {")", "]", "}"}) ? -1 : 0; }

  // The bracket that matches the one at `i`, in either direction; `i` itself for other tokens.
  int partner(int i) const {
    const int step = nesting(i);
    for (int depth = step; depth != 0 && i >= 0 && i < size(); depth += nesting(i)) i += step;
    return i;
  }

  int template_start(int close) const {
    int depth = 0;
    for (int i = close; i >= 0 && !is(i, {";"}); i = std::min(i, partner(i)) - 1) {
      depth += is(i, {">"}) ? 1 : is(i, {"<"}) ? -1 : 0;
      if (is(i, {"<"}) && is(i - 1, {"<"})) {  // the shift in kernel<1 << 4>
        ++depth;
        --i;
      }
      if (depth == 0) return i;
    }
    return -1;
  }

  // The first token of the expression that ends at `last`: ns::k<T>, table[i], (*pointer), a.b.
  int kernel_start(int last) const {
    int i = last;
    while (i >= 0) {
      if (is(i, {"]"})) {
        i = partner(i) - 1;
        continue;
      }
      if (is(i, {")"})) {
        i = partner(i);
        if (!is_name(i - 1)) return i;
        --i;
      }
      if (is(i, {">"})) i = template_start(i) - 1;
      if (!is_name(i)) return -1;
      if (is(i - 1, {"template"})) --i;
      if (!is(i - 1, {"::", ".", "->"})) return i;
      if (is(i - 1, {"::"}) && !is_name(i - 2) && !is(i - 2, {">"})) return i - 1;
      i -= 2;
    }
    return -1;
  }

  bool is_name(int i) const { return is_word(i) && !is(i, {"else", "do", "return"}); }

  void rewrite_launch(int open) {
    int close = open + 1;
    const auto ends_launch = [&](int i) {
      return is(i, {">"}) && is(i + 1, {">"}) && is(i + 2, {">"}) && is(i + 3, {"("});
    };
    while (close < size() && !is(close, {";"}) && !ends_launch(close)) {
      close = std::max(close, partner(close)) + 1;
    }
    const int first = kernel_start(open - 1);
    if (first < 0 || !ends_launch(close)) {
      return error(open, "a launch reads kernel<<<blocks, threads>>>(arguments)");
    }
    std::string kernel;
    std::string name;
    for (int i = first; i < open; ++i) {
      if (i > first && tokens_[i - 1].end() != tokens_[i].offset) kernel += ' ';
      kernel += tokens_[i].text;
      replace(i, "");
    }
    for (const char c : kernel) name += c == '"' || c == '\\' ? '\'' : c;
    const auto lambda = [](const std::string& parameter, const std::string& call) {
      return "[&](" + parameter + ") -> decltype(" + call + ") { return " + call + "; }, ";
    };
    replace(open, " ::cudacpu::launch(\"" + name + "\", " +
                      lambda("auto cudacpu_take", "cudacpu_take(" + kernel + ")") +
                      lambda("auto... cudacpu_all", kernel + "(cudacpu_all...)"));
    replace(close, ")");
    replace(close + 1, "");
    replace(close + 2, "");
  }

  // Blocks run one at a time, so a static variable is shared by exactly one block's threads.
  void rewrite_shared(int keyword) {
    int first = keyword;
    int end = keyword;
    while (first > 0 && !is(first - 1, {";", "{", "}"})) --first;
    while (end < size() && !is(end, {";"})) ++end;
    bool has_storage_class = false;
    for (int i = first; i < end; ++i) {
      has_storage_class = has_storage_class || is(i, {"static", "extern"});
      if (!is(i, {"extern"})) continue;
      if (!is(end - 1, {"]"}) || !is(end - 2, {"["}) || !is_word(end - 3)) {
        return error(i, "the CPU backend supports only the form extern __shared__ T name[];");
      }
      replace(i, "static");
      insert(tokens_[end - 3].offset, "* const ");
      replace(end - 2, " = ::cudacpu::DynamicShared{");
      replace(end - 1, "}");
    }
    replace(keyword, has_storage_class ? "" : "static");
  }

  bool starts_statement(int i) const {
    return is(i - 1, {";", "{", "}", "else", "do"}) ||
           (is(i - 1, {")"}) && is(partner(i - 1) - 1, {"if", "for", "while"}));
  }

  // Whether the variable that the statement ending at `end` assigns to dies without being read:
  // it was declared there and is not named again, or straight-line code overwrites it.
  bool is_dead_store(int variable, int end) const {
    const bool declared = is(variable - 1, {"cudaError_t", "cudaError", "auto"});
    if (!declared && !is(variable - 1, {";", "{", "}"})) return false;
    const std::string_view name = tokens_[variable].text;
    bool straight = true;
    bool overwriting = false;
    for (int i = end + 1, depth = 0; i < size() && depth >= 0; depth += nesting(i++)) {
      if (overwriting && is(i, {";"})) return true;
      straight = straight && !is(i, {"{", "if", "else", "for", "while", "switch", "return", "goto",
                                     "break", "continue"});
      if (tokens_[i].text != name) continue;
      overwriting = straight && is(i - 1, {";"}) && is(i + 1, {"="}) && !is(i + 2, {"="});
      if (!overwriting) return false;
    }
    return declared;
  }

  void mark_if_unread(int name) {
    const int close = partner(name + 1);
    if (!is(close + 1, {";"})) return;
    const int first = is(name - 1, {"::"}) ? name - 1 : name;
    const bool assigned = is(first - 1, {"="}) && is_word(first - 2);
    if (assigned ? is_dead_store(first - 2, close + 1) : starts_statement(first)) {
      insert(tokens_[first].offset, " ::cudacpu::unread(");
      insert(tokens_[close].end(), ")");
    }
  }

  void refuse_if_unsupported(int i) {
    const std::string_view word = tokens_[i].text;
    const bool is_assembly = is(i, {"asm", "__asm__", "__asm"});
    const auto matches = [&](std::string_view prefix) { return starts_with(word, prefix); };
    if (is_assembly || std::any_of(std::begin(unsupported), std::end(unsupported), matches)) {
      error(i, "the CPU backend does not support " +
                   (is_assembly ? "inline PTX (asm)" : std::string(word)) +
                   "; this program needs a GPU (--backend gpu)");
    }
  }

  std::string apply_edits() {
    std::stable_sort(edits_.begin(), edits_.end(),
                     [](const Edit& a, const Edit& b) { return a.offset < b.offset; });
    std::string result;
    std::size_t copied = 0;
    for (const Edit& edit : edits_) {
      if (edit.offset < copied) continue;  // only in source that will not compile anyway
      result.append(source_.substr(copied, edit.offset - copied)).append(edit.text);
      copied = edit.offset + edit.length;
    }
    return result.append(source_.substr(copied));
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  std::set<std::string_view> runtime_calls_;
  std::vector<Edit> edits_;
  std::vector<std::string> errors_;
};

}  // namespace

Rewritten rewrite(std::string_view source) { return Rewriter(source).run(); }

}  // namespace cudacpu
