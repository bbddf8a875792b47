#pragma once

#include "util/count.hpp"

namespace collinfo::inline decision {

// A race's stopping rule: does a challenger win most paired rounds?
//
// Multiply by 7/4 for a win and by 1/4 for a loss. If a win has a chance of at most one half, the
// product does not grow on average, so by Ville's inequality it ever reaches 20 with a chance of at
// most 5%, however often one looks. The score is a lower bound of its logarithm, in integers.
class SignTest {
 public:
  static constexpr Count most_rounds = 18;

  void add(bool won) {
    score_ += won ? 2 : -5;
    ++rounds_;
  }

  Count rounds() const { return rounds_; }
  bool is_ahead() const { return score_ > 0; }
  bool is_confident() const { return score_ >= 11; }
  // Giving up costs no confidence.
  bool is_hopeless() const { return score_ <= -10 || rounds_ >= most_rounds; }

 private:
  Count score_ = 0;  // in halves of log(7/4)
  Count rounds_ = 0;
};

}  // namespace collinfo::inline decision
