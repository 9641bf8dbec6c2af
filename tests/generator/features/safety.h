#pragma once
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>
// No rule names anything here, and no name says what it frees or keeps.
namespace safety {
inline int alive_count = 0;
inline int alive() { return alive_count; }
struct Book {
  explicit Book(std::string title = "") : title(std::move(title)) { ++alive_count; }
  Book(const Book& other) : Book(other.title) {}
  Book& operator=(const Book&) = default;
  virtual ~Book() { --alive_count; }
  std::string title;
};
class Shelf {
 public:
  Book* Shelve(const std::string& title) { return (books_[title] = std::make_unique<Book>(title)).get(); }
  void Burn(const std::string& title) { books_.erase(title); }
  Book* Named(const std::string& title) const { return books_.at(title).get(); }

 private:
  std::map<std::string, std::unique_ptr<Book>> books_;
};
inline void censor(Shelf* shelf, const std::string& title) { shelf->Burn(title); }
inline Book* from_second(const Shelf&, const Shelf& second, const std::string& title) { return second.Named(title); }
struct Bookmark {
  const Book* book = nullptr;
};
inline void mark(const Shelf& shelf, const std::string& title, Bookmark* out) { out->book = shelf.Named(title); }
inline void shred(Book* book) { delete book; }
inline std::string ordered(std::function<void(Book**)> supplier) {
  Book* book = nullptr;
  supplier(&book);
  return std::unique_ptr<Book>(book)->title;
}

struct Note {
  std::string text;
};
struct Pad {
  void Restart(const Note& first) {
    std::vector<Note>().swap(notes);
    notes.push_back(first);
  }
  void Each(std::function<void(const Note&)> visit) const {
    for (const Note& note : notes) visit(note);
  }
  void Write(const std::string& text) { notes.push_back({text}); }
  void Twice(const Pad& other) {
    for (const Note& note : other.notes) notes.push_back(note);
  }
  void Blank() { notes.clear(); }
  void Tear() { std::vector<Note>().swap(notes); }
  size_t Letters() const {
    size_t count = 0;
    for (const Note& note : notes) std::this_thread::yield(), count += note.text.size();
    return count;
  }
  std::vector<Note> notes;
  std::map<std::string, Note> by_name;
};
struct Quote {
  explicit Quote(const Note& note) : text(note.text) {}
  std::string_view text;
};
inline size_t letters(const Book* books, int n) {
  size_t count = 0;
  while (n-- > 0) count += books[n].title.size();
  return count;
}
inline void repeat(Book* book, int n) { book->title.assign(n, 'x'); }
class Stack {
 public:
  Pad* Push() { return &pads_.emplace_back(); }
  Pad* Bottom() { return &pads_[0]; }
  void Drop() { pads_.pop_back(); }

 private:
  int padding_ = 0;
  std::vector<Pad> pads_;
};
// It has a lock, so one call may wait for another.
class Mailbox {
 public:
  void Post(const std::string& text) {
    std::lock_guard<std::mutex> lock(mutex_);
    texts_.push_back(text), posted_.notify_all();
  }
  std::string Await() {
    std::unique_lock<std::mutex> lock(mutex_);
    posted_.wait(lock, [this] { return !texts_.empty(); });
    return texts_.back();
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<std::string> texts_;
};

inline std::function<void()> errand;
inline void run_errand() { std::thread(std::exchange(errand, nullptr)).join(); }
inline void read_later(const Book& book, std::vector<std::string>* titles, std::function<void()> done) {
  errand = [&book, titles, done] { titles->push_back(book.title), done(); };
}
inline int last_read = 0;
inline void peek_later(void* data, void (*deleter)(void*)) {
  errand = [=] { last_read = *static_cast<int*>(data), deleter(data); };
}
inline void tell_later(const Book& book, std::function<void(std::string)> listener) {
  errand = [&book, listener] { listener(book.title), listener(book.title); };
}

// They point to what their fields do not show.
class Reader {
 public:
  void Open(const Book* book) { read_ = [book] { return book->title; }; }
  std::string Read() const { return read_(); }

 private:
  std::function<std::string()> read_;
};
inline std::function<std::string()> reader_of(const Book& book) {
  return [&book] { return book.title; };
}
inline const Book* favourite = nullptr;
inline void set_favourite(const Book* book) { favourite = book; }
struct Cover {
  Note* blurb = nullptr;
};
inline void glue(Cover& cover, Note* blurb) { cover.blurb = blurb; }
struct Word {
  std::string_view text;
};
inline void split(const std::string& line, std::vector<Word>* words) { words->push_back({line}); }

// What they point to, other calls free.
inline std::vector<const Book*> both(const Shelf& shelf) { return {shelf.Named("kept"), shelf.Named("lost")}; }
struct Tally {
  float* counts() { return counts_.data(); }
  void Grow() { counts_.resize(counts_.size() * 10); }
  void Update(std::function<void(float)> visit) {
    for (float count : counts_) visit(count);
  }
  Note* At(int) { return &note_; }

 private:
  std::vector<float> counts_ = std::vector<float>(100, 1);
  Note note_;
};
struct Drawer {
  Note* Put(const std::string& text) { return &note_.emplace(Note{text}); }
  void Empty() { note_.reset(); }

 private:
  std::optional<Note> note_;
};
inline void ransack(Drawer& drawer) { drawer.Empty(); }
struct Desk {
  Drawer drawer;
  std::optional<Note> reminder;
  std::vector<Book*> borrowed;
  Note* Page(int index) { return &piles_[0][index]; }
  void Tidy() { drawer.Empty(), reminder.reset(), piles_[0].pop_back(); }

 private:
  std::vector<std::vector<Note>> piles_{1, std::vector<Note>(2)};
};
inline std::map<int, std::vector<const Book*>> catalogue(const Shelf& shelf) { return {{7, both(shelf)}}; }
inline size_t letters(const std::vector<const Book*>& books) { return books.back()->title.size(); }
struct Ticket {
  int number = 7;
  ~Ticket() { *static_cast<volatile int*>(&number) = 0; }
};
inline int read_ticket(const Ticket& ticket, Mailbox* begun) {
  begun->Post("begun");
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return ticket.number;
}
inline void tear_up(std::unique_ptr<Ticket>) {}
struct Crate {
  Book* Pack(std::unique_ptr<Book> book) { return (book_ = std::move(book)).get(); }

 private:
  std::unique_ptr<Book> book_;
};
inline std::shared_ptr<Bookmark> new_mark() { return std::make_shared<Bookmark>(); }
inline std::shared_ptr<Cover> lent_cover = std::make_shared<Cover>();
inline std::shared_ptr<Cover> shared_cover() { return lent_cover; }
inline std::string published(std::function<std::unique_ptr<Book>()> author) { return author()->title; }
inline std::string_view quoted(std::function<std::string_view()> source) { return source(); }
}  // namespace safety
