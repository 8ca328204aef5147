#include "base/mailbox.h"

#include <gmock/gmock.h>

#include <future>

namespace grotto {
namespace {

using testing::ElementsAre;

// A delivery that does not end until it is released.
class StuckDelivery {
 public:
  std::function<void()> delivery() {
    return [released = released_] { released.wait(); };
  }
  void release() { release_.set_value(); }

 private:
  std::promise<void> release_;
  std::shared_future<void> released_ = release_.get_future();
};

TEST(Mailbox, DeliversInOrderOnItsOwnThreadBeforeItIsDestroyed) {
  std::vector<int> heard;
  std::thread::id deliverer = std::this_thread::get_id();
  {
    Mailbox mailbox(4);
    for (const int number : {1, 2, 3})
      EXPECT_TRUE(mailbox.post([&, number] { heard.push_back(number); }));
    mailbox.post([&] { deliverer = std::this_thread::get_id(); });
  }
  EXPECT_THAT(heard, ElementsAre(1, 2, 3));
  EXPECT_NE(deliverer, std::this_thread::get_id());
}

TEST(Mailbox, HasCaughtUpOnlyWhenTheDeliveryHasEnded) {
  std::atomic<bool> has_ended = false;
  Mailbox mailbox(1);
  mailbox.post([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    has_ended = true;
  });
  while (!mailbox.catch_up()) {
  }
  EXPECT_TRUE(has_ended);
}

TEST(Mailbox, AStuckRecipientHoldsUpNoSenderAndLosesWhatDoesNotFit) {
  std::vector<int> heard;
  StuckDelivery stuck;
  Mailbox mailbox(2);
  EXPECT_TRUE(mailbox.post(stuck.delivery()));
  EXPECT_TRUE(mailbox.post([&] { heard.push_back(1); }));
  EXPECT_FALSE(mailbox.post([&] { heard.push_back(2); }));
  EXPECT_FALSE(mailbox.catch_up());

  stuck.release();
  while (!mailbox.catch_up()) {
  }
  EXPECT_TRUE(mailbox.post([&] { heard.push_back(3); }));
  while (!mailbox.catch_up()) {
  }
  EXPECT_THAT(heard, ElementsAre(1, 3));
}

}  // namespace
}  // namespace grotto
