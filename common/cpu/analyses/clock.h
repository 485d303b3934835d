// A vector clock that is cheap to copy and to join: clocks share the parts in which they agree.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "base/bits.h"

namespace cudacpu {

using Time = std::uint32_t;

class Clock {
 public:
  Clock() = default;
  Clock(std::uint64_t key, Time time)
      : root_(std::make_shared<Node>(Node{course::spread(key), time, {}})) {}

  bool empty() const { return root_ == nullptr; }
  bool is_same_as(const Clock& other) const { return root_ == other.root_; }

  // 0 for a key that it lacks.
  Time at(std::uint64_t key) const {
    const std::uint64_t path = course::spread(key);
    const Node* node = root_.get();
    for (int depth = 0; node != nullptr && node->time == 0; ++depth)
      node = node->children[side(path, depth)].get();
    return node != nullptr && node->path == path ? node->time : 0;
  }

  void join(const Clock& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = joined(root_, other.root_, 0);
  }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  struct Node {
    std::uint64_t path;
    Time time;  // 0 in a node that only has children
    std::array<Tree, 2> children;
  };

  static std::size_t side(std::uint64_t path, int depth) { return path >> (63 - depth) & 1; }

  // A leaf stands in for its own child, on the side where it belongs.
  static Tree child(const Tree& tree, std::size_t which, int depth) {
    if (tree->time == 0) return tree->children[which];
    return side(tree->path, depth) == which ? tree : nullptr;
  }

  static Tree joined(const Tree& a, const Tree& b, int depth) {
    if (a == nullptr || a == b) return b;
    if (b == nullptr) return a;
    if (a->time != 0 && b->time != 0 && a->path == b->path) return a->time > b->time ? a : b;
    std::array<Tree, 2> children;
    for (const std::size_t which : {0, 1})
      children[which] = joined(child(a, which, depth), child(b, which, depth), depth + 1);
    if (children == b->children) return b;
    return children == a->children ? a : std::make_shared<Node>(Node{0, 0, std::move(children)});
  }

  Tree root_;
};

}  // namespace cudacpu
