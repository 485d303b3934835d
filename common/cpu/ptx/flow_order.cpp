#include "cpu/ptx/flow_order.h"

#include <algorithm>
#include <numeric>

namespace cudacpu::ptx {
namespace {

constexpr std::size_t none = ~std::size_t{0};

// Statements that run straight through. The block that closes a loop has none of its own.
struct Block {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<std::size_t> targets = {};  // one for each label in the last statement
  std::size_t next = none;                // where control goes otherwise
  std::vector<std::size_t> sources = {};
  std::size_t rank = none;  // in reverse postorder; none if it cannot be reached
  // The ranks of the heads of the loops around it, outermost first, and then its own.
  std::vector<std::size_t> key = {};
};

bool is_jump(const Statement& statement) {
  return statement.opcode == "bra" || statement.opcode == "brx";
}

bool leaves(const Statement& statement) {
  return is_jump(statement) || statement.opcode == "ret" || statement.opcode == "exit";
}

template <class S, class Visit>
void for_each_label(S& statement, Visit visit) {
  if (!is_jump(statement)) return;
  for (auto& operand : statement.operands) {
    for (auto& term : operand.terms) {
      if (term.kind == Term::label) visit(term.index);
    }
  }
}

std::vector<Block> split(const std::vector<Statement>& statements) {
  std::vector<std::size_t> block_at(statements.size() + 1, 0);
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (leaves(statements[i])) block_at[i + 1] = 1;
    for_each_label(statements[i], [&](std::size_t target) { block_at[target] = 1; });
  }
  block_at[0] = 0;
  std::partial_sum(block_at.begin(), block_at.end(), block_at.begin());
  std::vector<Block> blocks;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (block_at[i] == blocks.size()) blocks.push_back({i});
    if (block_at[i + 1] == block_at[i]) continue;
    Block& block = blocks.back();
    block.end = i + 1;
    for_each_label(statements[i], [&](std::size_t at) { block.targets.push_back(block_at[at]); });
    if (!leaves(statements[i]) || statements[i].guard) block.next = blocks.size();
  }
  return blocks;
}

// Ranks the blocks that can be reached, and returns them by rank.
std::vector<std::size_t> rank(std::vector<Block>& blocks) {
  std::vector<std::size_t> order;
  std::vector<std::pair<std::size_t, std::size_t>> stack = {{0, 0}};
  blocks[0].rank = 0;
  while (!stack.empty()) {
    const std::size_t from = stack.back().first;
    const std::size_t edge = stack.back().second++;
    const Block& block = blocks[from];
    if (edge > block.targets.size()) {
      order.push_back(from);
      stack.pop_back();
      continue;
    }
    // The way straight on is visited last, which keeps it next in the order.
    const std::size_t to = edge < block.targets.size() ? block.targets[edge] : block.next;
    if (to == none) continue;
    blocks[to].sources.push_back(from);
    if (blocks[to].rank == none) stack.emplace_back(to, 0);
    blocks[to].rank = 0;
  }
  std::reverse(order.begin(), order.end());
  for (std::size_t i = 0; i < order.size(); ++i) blocks[order[i]].rank = i;
  return order;
}

// Marks the loop that starts at `head`, if one does. Returns the blocks that jump back to it.
std::vector<std::size_t> mark_loop(std::vector<Block>& blocks, std::size_t head) {
  const std::size_t first = blocks[head].rank;
  std::vector<std::size_t> returning;
  for (const std::size_t source : blocks[head].sources) {
    if (blocks[source].rank >= first) returning.push_back(source);
  }
  if (!returning.empty()) blocks[head].key.push_back(first);
  for (std::vector<std::size_t> unmarked = returning; !unmarked.empty();) {
    Block& block = blocks[unmarked.back()];
    unmarked.pop_back();
    if (block.rank < first || (!block.key.empty() && block.key.back() == first)) continue;
    block.key.push_back(first);
    unmarked.insert(unmarked.end(), block.sources.begin(), block.sources.end());
  }
  return returning;
}

// Sends every way back to `head` through one new block, where the lanes wait for each other.
void close_loop(std::vector<Block>& blocks, std::size_t head,
                const std::vector<std::size_t>& returning) {
  for (const std::size_t source : returning) {
    Block& block = blocks[source];
    std::replace(block.targets.begin(), block.targets.end(), head, blocks.size());
    if (block.next == head) block.next = blocks.size();
  }
  Block closer;
  closer.next = head;
  closer.key = blocks[head].key;
  blocks.push_back(closer);
}

}  // namespace

std::vector<Statement> in_flow_order(const std::vector<Statement>& statements) {
  std::vector<Block> blocks = split(statements);
  std::vector<std::size_t> order = rank(blocks);
  for (std::size_t i = 0, reached = order.size(); i < reached; ++i) {
    const std::size_t head = order[i];
    const std::vector<std::size_t> returning = mark_loop(blocks, head);
    if (returning.empty() || (returning.size() == 1 && returning[0] == head)) continue;
    order.push_back(blocks.size());
    close_loop(blocks, head, returning);
  }
  for (Block& block : blocks) block.key.push_back(block.rank);
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return blocks[a].key < blocks[b].key; });

  std::vector<Statement> ordered;
  std::vector<std::size_t> start_of(blocks.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const Block& block = blocks[order[i]];
    start_of[order[i]] = ordered.size();
    for (std::size_t at = block.begin; at < block.end; ++at) ordered.push_back(statements[at]);
    auto target = block.targets.begin();
    if (block.end > block.begin) {
      for_each_label(ordered.back(), [&](std::size_t& label) { label = *target++; });
    }
    if (block.next == none || (i + 1 < order.size() && block.next == order[i + 1])) continue;
    const Operand onward{{{Term::label, block.next}}};
    ordered.push_back({"bra", {}, {onward}, {}, ordered.back().location});
  }
  for (Statement& statement : ordered) {
    for_each_label(statement, [&](std::size_t& label) { label = start_of[label]; });
  }
  return ordered;
}

}  // namespace cudacpu::ptx
