import copy
import gc
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from tfraw.safety import Book, Bookmark, Mailbox, Note, Pad, Shelf, Stack, alive

import tfraw
from tfraw import safety

LONG = "a text too long to be stored in line "


@pytest.fixture(autouse=True)
def nothing_leaks():
    yield
    time.sleep(0.01)  # Loans end on the main thread's next step.
    gc.collect()
    assert alive() == 0


def pad_of(*texts):
    pad = Pad()
    for text in texts:
        pad.Write(LONG + text)
    return pad


def texts(notes):
    return [note.text().removeprefix(LONG) for note in notes]


@pytest.mark.parametrize("burn", [Shelf.Burn, safety.censor, Shelf.Shelve])
def test_a_view_ends_when_its_memory_is_freed_and_no_sooner(burn):
    shelf = Shelf()
    kept, lost = shelf.Shelve("kept"), shelf.Shelve("lost")
    holder = Bookmark().book(lost)
    burn(shelf, "lost")
    assert kept.title() == "kept"
    for use in (lost.title, holder.book):
        with pytest.raises(ValueError, match=r"was freed by C\+\+|no longer valid"):
            use()


def test_an_element_that_is_destroyed_in_place_ends_its_views():
    stack = Stack()
    top = [stack.Push() for _ in range(2)][-1]
    bottom, field = stack.Bottom(), top.notes()
    bottom.Write(LONG)
    note = bottom.notes()[0]
    stack.Drop()
    assert note.text() == LONG
    bottom.Blank()
    for use in (field.size, top.Letters, note.text):
        with pytest.raises(ValueError, match="was removed from its vector"):
            use()
    assert bottom.Letters() == 0


def test_a_view_of_a_second_argument_is_checked_against_that():
    first, second = Shelf(), Shelf()
    second.Shelve(LONG)
    book = safety.from_second(first, second, LONG)
    assert book.title() == LONG
    del second
    with pytest.raises(ValueError, match="was freed"):
        book.title()


def test_an_out_argument_keeps_what_it_points_into():
    shelf, bookmark = Shelf(), Bookmark()
    shelf.Shelve(LONG)
    safety.mark(shelf, LONG, bookmark)
    del shelf
    assert bookmark.book().title() == LONG


def test_what_cpp_deletes_unannounced_is_released_once():
    book = Book(LONG)
    safety.shred(book)
    with pytest.raises(ValueError, match="was freed"):
        book.title()


def test_a_callback_hands_an_object_over_through_a_slot():
    for number in range(20):
        assert safety.ordered(lambda slot, title=f"{LONG}{number}": slot.put(Book(title))) == f"{LONG}{number}"


def test_an_argument_may_be_a_part_of_the_receiver():
    pad = pad_of("a", "b")
    pad.Restart(pad.notes()[1])
    assert texts(pad.notes()) == ["b"]


def test_elements_swap_as_in_a_list():
    expected = list("abcdefg")
    notes = pad_of(*expected).notes()
    for sequence in (expected, notes):
        sequence[0], sequence[1], sequence[2] = sequence[2], sequence[0], sequence[1]
        random.Random(1).shuffle(sequence)
    assert texts(notes) == expected


def test_assigning_or_erasing_one_element_ends_only_its_views():
    pad = pad_of("a", "b")
    notes, by_name = pad.notes(), pad.by_name()
    by_name["a"], by_name["b"], by_name["c"] = notes[0], notes[1], Note()
    by_name["a"], by_name["b"] = by_name["b"], by_name["a"]
    kept, ended = [notes[0], by_name["a"]], [notes[1], by_name["b"], by_name["c"]]
    notes[1] = by_name["b"] = Note()
    del by_name["c"]
    assert texts(kept) == ["a", "b"]
    for view in ended:
        with pytest.raises(ValueError):
            view.text()


def test_arguments_last_until_done_and_the_list_is_filled_before():
    titles, seen = [], []
    safety.read_later(Book(LONG), titles, lambda: seen.extend(titles))
    assert (alive(), titles) == (1, [])
    safety.run_errand()
    assert seen == [LONG]


def test_a_closed_done_is_refused_at_once():
    with tfraw.Fn(print) as done:
        pass
    with pytest.raises(ValueError, match="is closed"):
        safety.read_later(Book(), [], done)


def test_memory_lasts_until_its_deallocator():
    events = []
    safety.peek_later(
        tfraw.IntPointer([7]).deallocator(lambda: events.append("released")), lambda _: events.append("deleter")
    )
    assert events == []
    safety.run_errand()
    time.sleep(0.01)
    assert (safety.last_read(), events) == (7, ["deleter", "released"])


def test_a_callback_cannot_change_what_its_caller_walks():
    pad, counts = pad_of("a"), []
    pad.Each(lambda note: counts.append(pad.Letters()))
    assert counts == [len(LONG) + 1]
    with pytest.raises(RuntimeError, match="a callback cannot change"):
        pad.Each(lambda note: pad.Tear())
    assert texts(pad.notes()) == ["a"]


def test_threads_take_turns_with_an_object_that_has_no_lock():
    pad, stop = Pad(), threading.Event()

    def write():
        while not stop.is_set():
            pad.Tear()
            for _ in range(20):
                pad.Write(LONG)

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            counts = {pad.Letters() for _ in range(500)}
        finally:
            stop.set()
        writer.result()
    assert counts <= {count * len(LONG) for count in range(21)}


def test_an_object_with_a_lock_is_left_to_itself():
    mailbox = Mailbox()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(mailbox.Await)
        time.sleep(0.05)
        mailbox.Post("hello")
        assert waiting.result(5) == "hello"


def test_an_object_keeps_the_source_whose_part_it_points_to():
    assert safety.Quote(Note().text(LONG)).text() == LONG


def test_a_count_stays_inside_an_array_of_objects():
    books = Book.array(2)
    books[1].title("abc")
    assert safety.letters(books, 2) == 3
    for too_few in (books, Book()):
        with pytest.raises(IndexError, match="would use 3 elements"):
            safety.letters(too_few, 3)
    safety.repeat(book := Book(), 3)
    assert book.title() == "xxx"


def test_any_callback_holds_the_inputs_for_as_long_as_it_is_kept():
    heard = []
    safety.tell_later(Book(LONG), heard.append)
    safety.run_errand()
    assert heard == [LONG, LONG]


def test_a_pointer_that_no_field_shows_is_kept():
    reader = safety.Reader()
    reader.Open(Book(LONG))
    assert reader.Read() == safety.reader_of(Book(LONG))() == LONG
    for title in ("first", "second"):
        safety.set_favourite(Book(title))
    assert (safety.favourite().title(), alive()) == ("second", 2)
    safety.set_favourite(tfraw.NULL)


def test_an_argument_of_a_free_function_keeps_another():
    cover, words = safety.Cover(), []
    safety.glue(cover, Note().text(LONG))
    safety.split(LONG, words)
    assert cover.blurb().text() == words[0].text() == LONG


def test_a_pointer_that_went_stale_in_a_holder_gives_a_dead_view():
    shelf = Shelf()
    shelf.Shelve("kept"), shelf.Shelve("lost")
    books = safety.both(shelf)
    shelf.Burn("lost")
    assert books[0].title() == "kept"
    for lost in (books[1], list(books)[1]):
        with pytest.raises(ValueError, match="was freed"):
            lost.title()
    books[1] = shelf.Shelve("found")  # It may well get the same address.
    assert [book.title() for book in books] == ["kept", "found"]


def test_an_array_outlasts_its_memory():
    tally = safety.Tally()
    arrays = [numpy.asarray(tally.counts().capacity(100)) for _ in range(2)]
    tally.Grow()
    del arrays[0]
    assert arrays[0].sum() == 100


def test_a_callback_may_look_into_what_its_caller_walks_but_not_change_it():
    tally = safety.Tally()
    tally.Update(lambda count: tally.At(0))

    def grow(count):
        with pytest.raises(RuntimeError, match="cannot change"):
            tally.Grow()

    tally.Update(grow)


def test_an_object_is_extended_by_itself():
    pad = pad_of("a", "b")
    pad.Twice(pad)
    assert texts(pad.notes()) == ["a", "b", "a", "b"]


def test_a_view_into_an_optional_ends_when_its_owner_changes():
    drawer = safety.Drawer()
    note = drawer.Put(LONG)
    assert note.text(LONG * 2).text() == LONG * 2
    drawer.Empty()
    with pytest.raises(ValueError, match="changed its owner"):
        note.text()


def test_what_is_moved_in_can_be_given_back():
    assert safety.Crate().Pack(Book(LONG)).title() == LONG


def test_a_failed_factory_raises_before_its_null_is_followed():
    with pytest.raises(ZeroDivisionError):
        safety.published(lambda: 1 / 0)


def test_a_callable_that_cannot_be_passed_is_refused():
    with pytest.raises(TypeError):
        safety.quoted(lambda: LONG)


def test_removing_the_last_element_leaves_the_others():
    notes = pad_of("a", "b", "c").notes()
    first, second, last = notes
    notes.pop_back()
    assert texts([first, second]) == ["a", "b"]
    del notes[0]
    for view in (first, second, last):
        with pytest.raises(ValueError, match="remov"):
            view.text()


def test_a_shared_object_holds_for_as_long_as_it_lives():
    safety.shared_cover().blurb(Note().text(LONG))
    assert safety.shared_cover().blurb().text() == LONG
    mark = safety.new_mark().book(Book())
    assert alive() == 1
    del mark
    assert alive() == 0


def test_a_view_that_a_container_may_destroy_ends_with_a_change_above_it():
    desk, drawer = safety.Desk().reminder(Note().text(LONG)), safety.Drawer()
    views = [desk.Page(1), desk.reminder(), desk.drawer().Put(LONG), drawer.Put(LONG)]
    assert [view.text(LONG * 2).text() for view in views] == [LONG * 2] * 4
    desk.Tidy(), safety.ransack(drawer)
    for view in views:
        with pytest.raises(ValueError, match="changed its owner"):
            view.text()
    assert desk.Page(0).text() == ""


def test_stale_pointers_in_copies_and_nested_containers_are_refused():
    shelf = Shelf()
    shelf.Shelve("kept"), shelf.Shelve("lost")
    books, by_number = safety.both(shelf), safety.catalogue(shelf)
    shelf.Burn("lost")
    for use in (copy.copy(books)[1].title, by_number[7][1].title, lambda: safety.letters(books)):
        with pytest.raises(ValueError, match="was freed"):
            use()
    books.pop_back()
    assert safety.letters(books) == len("kept")


def test_a_call_that_takes_an_object_waits_for_one_that_is_using_it():
    ticket, mailbox = safety.Ticket(), Mailbox()
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(safety.read_ticket, ticket, mailbox)
        mailbox.Await()
        safety.tear_up(ticket)
        assert reading.result() == 7


def test_what_an_element_only_points_to_outlasts_a_change():
    desk, shelf = safety.Desk(), Shelf()
    desk.borrowed().push_back(shelf.Shelve(LONG))
    book = desk.borrowed()[0]
    desk.Tidy()
    assert book.title() == LONG
