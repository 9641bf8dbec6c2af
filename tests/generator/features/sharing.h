#pragma once
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>
namespace sharing {
inline int alive = 0;
struct Item {
  explicit Item(int id) : id(id) { ++alive; }
  virtual ~Item() { --alive; }
  int id;
};
struct Special : Item {
  using Item::Item;
};
struct Self : std::enable_shared_from_this<Self>, Item {
  using Item::Item;
  std::shared_ptr<Self> again() { return shared_from_this(); }
};
struct Watcher {
  void watch(const std::shared_ptr<Item>& item) { seen = item; }
  bool expired() const { return seen.expired(); }
  std::weak_ptr<Item> seen;
};
struct Keeper {
  std::shared_ptr<const Item> kept;
};
inline std::shared_ptr<Item> make(int id) { return std::make_shared<Special>(id); }
inline bool same_owner(std::shared_ptr<Item> a, std::shared_ptr<const Special> b) {
  return !a.owner_before(b) && !b.owner_before(a);
}
using Items = std::vector<std::unique_ptr<Item>>;
inline void add(Items* items, int id) { items->push_back(std::make_unique<Item>(id)); }
inline void index(std::map<std::string, std::unique_ptr<Item>>* items) { (*items)["a"] = std::make_unique<Item>(1); }
inline Items two() {
  Items items;
  add(&items, 1), add(&items, 2);
  return items;
}
inline int consume(Items items) { return items.back()->id; }
inline int consume_one(std::unique_ptr<Item> item) { return item->id; }
inline std::optional<std::unique_ptr<Item>> maybe() { return std::make_unique<Item>(4); }
inline int total(const std::vector<std::shared_ptr<Item>>& items) { return items[0]->id + items[1]->id; }
inline int from_unique(std::function<std::unique_ptr<Item>(int)> f) { return f(5)->id; }
inline int from_shared(std::function<std::shared_ptr<Item>(std::shared_ptr<Item>)> f) { return f(make(6))->id; }
inline int from_many(std::function<Items()> f) { return f().back()->id; }
inline bool is_empty(std::shared_ptr<Item> item = nullptr) { return !item; }
inline void fetch(std::shared_ptr<Item>* out) { *out = make(8); }
inline int recycled = 0;
struct Recycle {
  void operator()(Item* item) const { recycled += item->id, delete item; }
};
inline std::unique_ptr<Item, Recycle> pooled(int id) { return {new Item(id), Recycle()}; }
}  // namespace sharing
