#include "decision/race/race.hpp"

#include <gtest/gtest.h>

#include <random>

namespace collinfo::inline decision {
namespace {

TEST(SignTest, ACoinPassesAtMostOnceInTwentyHoweverOftenItIsAsked) {
  std::mt19937_64 random(1);
  int passed = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    SignTest test;
    while (test.rounds() < 100 && !test.is_confident()) test.add(random() % 2 == 0);
    passed += test.is_confident() ? 1 : 0;
  }
  EXPECT_GT(passed, 0);
  EXPECT_LE(passed, 200);
}

// The incumbent takes 1000, contender 1 is native, and contender 2 is another.
Race race_after(Count rounds, Count native, Count other) {
  Race race({990, 970}, false);
  race.enter(true);
  race.enter(false);
  for (Count round = 1; round <= rounds; ++round) {
    race.add({{{1000}, {native}, {other}}});
    race.decide(round);
  }
  return race;
}

TEST(Race, TheFastestTakesOverAfterSixRounds) {
  EXPECT_EQ(race_after(5, 800, 500).incumbent(), 0);
  const Race race = race_after(6, 800, 500);
  EXPECT_EQ(race.incumbent(), 2);
  EXPECT_EQ(race.standing(0).permille, 2000);
  EXPECT_EQ(race.standing(1).permille, 1600);
  EXPECT_TRUE(race.is_over());
}

TEST(Race, NativeIsPreferredToItsEqual) { EXPECT_EQ(race_after(30, 800, 797).incumbent(), 1); }

TEST(Race, ASmallGainIsNoWinHoweverSure) {
  const Race race = race_after(SignTest::most_rounds, 1000, 980);
  EXPECT_EQ(race.incumbent(), 0);
  EXPECT_TRUE(race.is_over());
}

TEST(Race, ALoserStaysOutUntilItIsReadmitted) {
  Race race = race_after(1, 1000, 1400);
  EXPECT_EQ(race.standing(2).dropped_at, 1);
  const auto gain = [&race] {
    for (int round = 0; round < 6; ++round) race.add({{{1000}, {}, {500}}});
    return race.decide(9) == 500;
  };
  EXPECT_FALSE(gain());
  race.readmit(2);
  EXPECT_TRUE(gain());
}

}  // namespace
}  // namespace collinfo::inline decision
