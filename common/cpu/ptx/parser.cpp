#include "cpu/ptx/parser.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/bits.h"
#include "cpu/ptx/literals.h"
#include "cpu/ptx/scopes.h"

namespace cudacpu::ptx {
namespace {

constexpr std::size_t most_variable_bytes = std::size_t{1} << 40;
constexpr std::size_t most_files = 1 << 16;
constexpr std::size_t most_lines = 0x7fffffff;
constexpr std::size_t deepest_scope = 256;

struct Declaration {
  std::string_view name;
  Type type;
  std::size_t bytes = 0;
  std::size_t alignment = 1;
};

// Gives a declaration its place at the end of `used` bytes.
Parameter append(const Declaration& declared, std::size_t& used) {
  const std::size_t offset = course::round_up(used, declared.alignment);
  used = offset + declared.bytes;
  return {offset, declared.bytes};
}

// The numbers of the functions and variables that other files may name.
struct Exports {
  std::unordered_map<std::string_view, std::size_t> functions, variables;
};

class Parser {
 public:
  Parser(std::string_view text, Module& module, Exports& exports)
      : lexer_(text), module_(module), exports_(exports), first_file_(module.files.size()) {}

  void run() {
    while (lexer_.kind() != Lexer::end) {
      const std::string_view name = lexer_.expect(Lexer::directive);
      const bool is_linkage =
          name == ".visible" || name == ".extern" || name == ".weak" || name == ".common";
      if (!is_linkage) module_directive(name);
      linkage_ = is_linkage ? name : "";
    }
  }

 private:
  void module_directive(std::string_view name) {
    if (name == ".version" || name == ".address_size") {
      lexer_.expect(Lexer::number);
    } else if (name == ".target") {
      do {
        lexer_.expect(Lexer::word);
      } while (lexer_.accept(","));
    } else if (name == ".file") {
      const std::size_t number = first_file_ + read_count(lexer_, most_files);
      module_.files.resize(std::max(module_.files.size(), number + 1));
      module_.files[number] = read_string(lexer_);
      while (lexer_.accept(",")) read_number(lexer_);
    } else if (name == ".section") {
      skip_past("}");
    } else if (name == ".entry" || name == ".func") {
      function(name == ".entry");
    } else if (name == ".global" || name == ".const" || name == ".shared") {
      variable(name == ".shared");
    } else if (name == ".pragma" || name == ".alias") {
      skip_past(";");
    } else {
      lexer_.fail("the directive " + std::string(name) + " is unknown");
    }
  }

  void skip_past(std::string_view token) {
    while (!lexer_.accept(token)) {
      if (lexer_.kind() == Lexer::end) lexer_.expect(token);
      lexer_.next();
    }
  }

  Declaration declaration() {
    Declaration declared;
    std::size_t vector = 1;
    bool is_pointer = false;  // then .align speaks of what it points to
    while (lexer_.kind() == Lexer::directive) {
      const std::string_view name = lexer_.next().substr(1);
      if (const std::optional<Type> type = type_named(name)) declared.type = *type;
      if (name == "v2" || name == "v4") vector = name[1] - '0';
      if (name == "attribute") skip_past(")");
      is_pointer = is_pointer || name == "ptr";
      const std::size_t alignment = name == "align" ? read_count(lexer_, 1 << 16) : 0;
      if (!is_pointer) declared.alignment = std::max(declared.alignment, alignment);
    }
    declared.name = lexer_.expect(Lexer::word);
    declared.bytes = declared.type.bytes() * vector;
    declared.alignment = std::max(declared.alignment, declared.bytes);
    while (lexer_.accept("[")) {
      const std::size_t most = most_variable_bytes / std::max<std::size_t>(declared.bytes, 1);
      declared.bytes *= lexer_.peek() == "]" ? 0 : read_count(lexer_, most);
      lexer_.expect("]");
    }
    return declared;
  }

  void variable(bool shared) {
    const Declaration declared = declaration();
    const bool is_exported = !linkage_.empty() && scopes_.depth() == 1;
    std::size_t number = module_.variables.size();
    if (is_exported) number = exports_.variables.emplace(declared.name, number).first->second;
    const bool is_new = number == module_.variables.size();
    scopes_.declare(declared.name, {Term::variable, number});
    Variable made{declared.name, shared, declared.bytes, declared.alignment, {}, {}};
    if (lexer_.accept("=")) {
      while (lexer_.peek() != ";") {
        if (!lexer_.accept("{") && !lexer_.accept("}") && !lexer_.accept(",")) {
          initial_element(made, declared.type);
        }
      }
      made.bytes = std::max(made.bytes, made.initial_bytes.size());
    }
    lexer_.expect(";");
    if (is_new) module_.variables.emplace_back();
    if (is_new || linkage_ != ".extern") module_.variables[number] = std::move(made);
  }

  void initial_element(Variable& variable, Type type) {
    const int bytes = std::min(type.bytes(), 8);
    std::uint64_t bits = 0;
    if (lexer_.kind() != Lexer::word) bits = bits_as(read_number(lexer_), type);
    // 0xFF00(address) is the second byte of an address in a packed struct.
    const bool masked = bits != 0 && lexer_.accept("(");
    if (lexer_.kind() == Lexer::word) {
      const bool generic = lexer_.accept("generic") && lexer_.accept("(");
      std::optional<Term> target = scopes_.find(lexer_.expect(Lexer::word), function_);
      if (!target || (target->kind != Term::variable && target->kind != Term::function)) {
        lexer_.fail("an initial value names nothing that has an address");
      }
      if (generic) lexer_.expect(")");
      target->value = read_offset(lexer_);
      variable.relocations.push_back(
          {variable.initial_bytes.size(), bytes, masked ? __builtin_ctzll(bits) : 0, *target});
    }
    if (masked) lexer_.expect(")");
    for (int i = 0; i < bytes; ++i) variable.initial_bytes.push_back(bits >> 8 * i);
  }

  void function(bool is_kernel) {
    function_ = {};
    function_.is_kernel = is_kernel;
    location_ = -1;
    branch_tables_.clear();
    scopes_.open();
    function_.results = parameter_list();
    function_.name = lexer_.expect(Lexer::word);
    function_.parameters = parameter_list();
    while (lexer_.kind() == Lexer::directive) function_attribute(lexer_.next());

    auto& numbers = linkage_.empty() ? own_functions_ : exports_.functions;
    const auto [known, is_new] = numbers.emplace(function_.name, module_.functions.size());
    if (is_new) module_.functions.emplace_back();
    const Term itself{Term::function, known->second};
    scopes_.declare(function_.name, itself);
    function_.has_body = lexer_.accept("{");
    if (function_.has_body) {
      body();
    } else {
      lexer_.expect(";");
    }
    scopes_.close(function_);
    scopes_.declare(function_.name, itself);
    if (!module_.functions[itself.index].has_body)
      std::swap(module_.functions[itself.index], function_);
  }

  std::vector<Parameter> parameter_list() {
    std::vector<Parameter> parameters;
    if (!lexer_.accept("(")) return parameters;
    while (!lexer_.accept(")")) {
      lexer_.expect(".param");
      parameters.push_back(
          function_.is_kernel
              ? frame_variable(Term::kernel_parameter, function_.kernel_parameter_bytes)
              : frame_variable(Term::call_parameter, function_.call_parameter_bytes));
      lexer_.accept(",");
    }
    return parameters;
  }

  Parameter frame_variable(Term::Kind kind, std::size_t& used) {
    const Declaration declared = declaration();
    const Parameter place = append(declared, used);
    if (used > most_variable_bytes) lexer_.fail("a function's variables are too large");
    scopes_.declare(declared.name, {kind, place.offset});
    return place;
  }

  void function_attribute(std::string_view name) {
    std::uint64_t product = 1;
    while (lexer_.kind() == Lexer::number) {
      product *= read_count(lexer_, most_lines);
      lexer_.accept(",");
    }
    if (name == ".maxntid" || name == ".reqntid") function_.most_threads = product;
    if (name == ".reqnctapercluster") function_.uses_clusters = product > 1;
    if (name == ".pragma") skip_past(";");
  }

  void body() {
    const std::size_t outside = scopes_.depth();
    for (scopes_.open(); scopes_.depth() > outside;) {
      if (lexer_.accept("{")) {
        if (scopes_.depth() > deepest_scope) lexer_.fail("braces are nested too deeply");
        scopes_.open();
      } else if (lexer_.accept("}")) {
        scopes_.close(function_);
      } else if (lexer_.kind() == Lexer::directive) {
        body_directive(lexer_.next());
      } else if (!lexer_.accept(";")) {
        label_or_instruction();
      }
    }
    // Control that runs off the end returns, and a label there needs a statement.
    function_.statements.push_back({"ret", {}, {}, {}, location_});
  }

  void body_directive(std::string_view name) {
    if (name == ".loc") {
      source_location();
    } else if (name == ".reg") {
      registers();
    } else if (name == ".local") {
      frame_variable(Term::local_variable, function_.local_bytes);
    } else if (name == ".param") {
      frame_variable(Term::call_parameter, function_.call_parameter_bytes);
    } else if (name == ".global" || name == ".const" || name == ".shared") {
      variable(name == ".shared");
    } else if (name == ".pragma") {
      keeps_next_loop_ |= read_string(lexer_) == "nounroll";
      skip_past(";");
    } else if (name != ".extern") {
      skip_past(";");  // the prototypes of indirect calls
    }
  }

  void source_location() {
    const auto read_place = [&] {
      const int file = static_cast<int>(first_file_ + read_count(lexer_, most_files));
      const int line = static_cast<int>(read_count(lexer_, most_lines));
      return std::tuple(file, line, read_count(lexer_, most_lines));
    };
    const auto place = read_place();
    Location location{std::get<0>(place), std::get<1>(place)};
    while (lexer_.accept(",")) {
      if (lexer_.expect(Lexer::word) == "inlined_at") {
        const auto outer = read_place();
        location.inlined_at = newest_locations_.count(outer) != 0
                                  ? newest_locations_[outer]
                                  : add_location({std::get<0>(outer), std::get<1>(outer)});
      } else {
        lexer_.expect(Lexer::word);
        read_offset(lexer_);
      }
    }
    newest_locations_[place] = add_location(location);
    // Line 0 marks code that belongs to no line in particular.
    if (location.line != 0) location_ = newest_locations_[place];
  }

  int add_location(const Location& location) {
    module_.locations.push_back(location);
    return static_cast<int>(module_.locations.size()) - 1;
  }

  void registers() {
    // A vector register gets no width, so the decoder refuses whatever uses it.
    const bool is_vector = lexer_.accept(".v2") || lexer_.accept(".v4");
    const std::optional<Type> type = type_named(lexer_.expect(Lexer::directive).substr(1));
    const int bits = !type || is_vector ? 0 : type->kind == Type::predicate ? 1 : type->bytes() * 8;
    do {
      const std::string_view name = lexer_.expect(Lexer::word);
      if (lexer_.accept("<")) {
        scopes_.declare_registers(name, read_count(lexer_, most_lines), bits);
        lexer_.expect(">");
      } else {
        scopes_.declare(name, {Term::in_register, function_.register_bits.size()});
        function_.register_bits.push_back(bits);
      }
    } while (lexer_.accept(","));
  }

  void label_or_instruction() {
    Statement statement;
    statement.location = location_;
    if (lexer_.accept("@")) statement.guard = term();
    statement.opcode = lexer_.expect(Lexer::word);
    if (lexer_.accept(":")) return label(statement.opcode);
    while (lexer_.kind() == Lexer::directive)
      statement.modifiers.push_back(lexer_.next().substr(1));
    try {
      while (lexer_.peek() != ";") {
        if (!statement.operands.empty()) lexer_.expect(",");
        statement.operands.push_back(operand());
      }
    } catch (const SyntaxError&) {
      statement.readable = false;
      statement.operands.clear();
    }
    skip_past(";");
    add(std::move(statement));
  }

  void label(std::string_view name) {
    if (!lexer_.accept(".branchtargets")) {
      return scopes_.declare(name, {Term::label, function_.statements.size()});
    }
    Operand& table = branch_tables_[name] = {};
    do {
      table.terms.push_back(term());
    } while (lexer_.accept(","));
  }

  void add(Statement statement) {
    for (std::size_t i = 0; i < statement.operands.size(); ++i) {
      Operand& operand = statement.operands[i];
      if (statement.opcode == "brx" && !operand.terms.empty()) {
        const auto table = branch_tables_.find(operand.terms[0].name);
        if (table != branch_tables_.end()) operand = table->second;
      }
      for (std::size_t j = 0; j < operand.terms.size(); ++j) {
        if (operand.terms[j].kind != Term::special_register) continue;
        scopes_.resolve_later({function_.statements.size(), i, j});
      }
    }
    statement.keeps_its_loop = keeps_next_loop_;
    keeps_next_loop_ = false;
    function_.statements.push_back(std::move(statement));
  }

  Operand operand() {
    Operand read;
    read.in_parentheses = lexer_.accept("(");
    const char* closer = read.in_parentheses  ? ")"
                         : lexer_.accept("{") ? "}"
                         : lexer_.accept("[") ? "]"
                                              : nullptr;
    if (read.in_parentheses && lexer_.accept(")")) return read;
    bool has_coordinates = false;  // as in [map, {x, y}]
    do {
      has_coordinates |= lexer_.accept("{");
      read.terms.push_back(term());
    } while (lexer_.accept(closer == nullptr ? "|" : ","));
    if (has_coordinates) lexer_.expect("}");
    if (closer != nullptr) lexer_.expect(closer);
    return read;
  }

  Term term() {
    const bool negated = lexer_.accept("!");
    Term read;
    if (lexer_.kind() != Lexer::word) {
      read = read_number(lexer_);
    } else if (std::string_view name = lexer_.next(); name == "_") {
      read.kind = Term::discard;
    } else {
      if (lexer_.peek().data() == name.data() + name.size() && lexer_.kind() == Lexer::directive) {
        name = {name.data(), name.size() + lexer_.next().size()};  // as in %tid.x
      }
      read = scopes_.find(name, function_).value_or(Term{Term::special_register, 0, 0, name});
    }
    read.negated = negated;
    read.value += read_offset(lexer_);
    return read;
  }

  Lexer lexer_;
  Module& module_;
  Exports& exports_;
  const std::size_t first_file_;
  std::string_view linkage_;  // of what is being declared
  Scopes scopes_;
  Function function_;
  bool keeps_next_loop_ = false;
  int location_ = -1;
  std::map<std::tuple<int, int, std::size_t>, int> newest_locations_;
  std::unordered_map<std::string_view, std::size_t> own_functions_;
  std::unordered_map<std::string_view, Operand> branch_tables_;
};

}  // namespace

Module parse_together(const std::vector<std::string_view>& texts) {
  Module module;
  Exports exports;
  for (const std::string_view text : texts) Parser(text, module, exports).run();
  return module;
}

}  // namespace cudacpu::ptx
