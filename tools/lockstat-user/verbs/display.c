// SPDX-License-Identifier: GPL-2.0
/* top's screen. The usual printers write its text, and ncurses puts that in place. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "print/words.h"
#include "verbs/display.h"

#define NCURSES_NOMACROS
#include <curses.h>

#define HEAD_LINES	2
#define LIST_HEAD_LINES	2
#define FIXED_LINES	5	/* of an explanation, with the keys */
#define KEY_ESCAPE	27
#define WIDE_COLUMNS	120	/* a narrower list has no addresses, and one figure less */
#define ELLIPSIS	"..."
#define KEPT_END	14	/* columns of a line that is too long */

int display_open(struct display *display, const struct query *query, const struct layout *layout)
{
	*display = (struct display){ .query = stalls_query(query), .layout = *layout };
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		warnx("top needs a terminal; for a script, use 'lockstat -a -l -I 1'");
		return -1;
	}
	display->terminal = newterm(NULL, stdout, stdin);
	if (!display->terminal) {
		warnx("top does not know this terminal; set TERM, as in TERM=xterm");
		return -1;
	}
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(25);
	curs_set(0);
	return 0;
}

static bool is_open(const struct display *display)
{
	return display->opened.labels[BY_LOCK].name;
}

static void close_lock(struct display *display)
{
	free(display->opened.labels[BY_LOCK].name);
	display->opened = (struct line){};
	display->scrolled = 0;
}

static void open_lock(struct display *display)
{
	const struct line *line = &display->report.main.lines[display->selected];

	if (is_open(display) || !display->report.main.nr)
		return;
	display->opened = (struct line){ line->flags, line->class, line->kind, line->lock };
	display->opened.labels[BY_LOCK].name = formatted("%s", line->labels[BY_LOCK].name);
}

static void write_lock(FILE *out, const struct display *display, size_t height)
{
	const struct table *table = &display->report.main;
	const struct line *opened = &display->opened;
	/* Half of the room is left for the chains. */
	size_t nr_lines = (MAX(height, FIXED_LINES + 4) - FIXED_LINES) / 2;
	struct explanation explanation;

	for (size_t i = 0; i < table->nr; i++) {
		const struct line *line = &table->lines[i];

		if (line->lock != opened->lock || line->kind != opened->kind ||
		    strcmp(line->labels[BY_LOCK].name, opened->labels[BY_LOCK].name))
			continue;
		explain(display->profile, &display->query, line, 2 * nr_lines, &explanation);
		print_explanation(out, &display->report, i, &explanation, &display->layout,
				  nr_lines / 2);
		explanation_free(&explanation);
		return;
	}
	fputs("nothing waited for that lock in this time\n", out);
}

/* Drops the last of the default columns that the list is not sorted by. */
static void narrow_down(struct layout *layout, const struct column *sort)
{
	struct column_list *list = &layout->columns;

	layout->no_addresses = true;
	if (layout->chosen)
		return;
	layout->chosen = true;
	if (list->at[--list->nr] == sort)
		list->at[list->nr - 1] = sort;
}

/* Returns the line of the screen that the cursor is on. */
static int write_list(FILE *out, const struct display *display, size_t height)
{
	size_t room = MAX(height, LIST_HEAD_LINES + 2) - LIST_HEAD_LINES - 1;
	size_t first = display->selected / room * room;
	struct table page = display->report.main;
	struct layout layout = display->layout;

	if (layout.width < WIDE_COLUMNS)
		narrow_down(&layout, display->query.sort);
	page.lines += first;
	page.nr = MIN(page.nr - first, room);
	print_text(out, &page, &display->query, &layout);
	return page.nr ? (int)(HEAD_LINES + LIST_HEAD_LINES + display->selected - first) : -1;
}

/* How many columns of an explanation's @line are its topic, its indentation and its share. */
static int lead_of(const char *line)
{
	size_t lead = *line == ' ' ? strnlen(line, TOPIC_WIDTH) : 0, digits;

	lead += strspn(line + lead, " ");
	digits = strspn(line + lead, "0123456789");
	if (line[lead + digits] == '%')
		lead += digits + 1 + strspn(line + lead + digits + 1, " ");
	return lead;
}

/* Wraps the explanation's lines, and leaves out those that the user has scrolled past. */
static void write_scrolled(FILE *out, struct display *display, size_t height)
{
	char *text, *wrapped, *rest, *line;
	size_t size, nr_lines = 0;
	FILE *file = must(open_memstream(&text, &size));

	write_lock(file, display, height);
	fclose(file);
	file = must(open_memstream(&wrapped, &size));
	for (line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char *lead = formatted("%.*s", lead_of(line), line);

		print_wrapped(file, lead, line + strlen(lead), display->layout.width);
		free(lead);
	}
	fclose(file);

	for (size_t i = 0; i < size; i++)
		nr_lines += wrapped[i] == '\n';
	/* The last line of the screen is for the keys. */
	display->scrolled = MIN(display->scrolled, nr_lines - MIN(nr_lines, MAX(height, 2) - 1));
	rest = wrapped;
	for (size_t i = 0; i < display->scrolled; i++)
		strsep(&rest, "\n");
	fputs(rest, out);
	free(wrapped);
	free(text);
}

/* The end of a long line is usually a file's name, so the part before that end is left out. */
static void put_line(int y, const char *line)
{
	int length = strlen(line), start = COLS - KEPT_END - (int)strlen(ELLIPSIS);

	if (length <= COLS || start <= 0) {
		mvwaddnstr(stdscr, y, 0, line, COLS);
		return;
	}
	mvwaddnstr(stdscr, y, 0, line, start);
	waddstr(stdscr, ELLIPSIS);
	waddstr(stdscr, line + length - KEPT_END);
}

static void draw(struct display *display)
{
	size_t size, height = MAX(LINES, HEAD_LINES) - HEAD_LINES;
	char *text, *rest, *line;
	FILE *out = must(open_memstream(&text, &size));
	int cursor = -1;

	display->layout.width = COLS;
	if (!display->profile) {
		fputs("recording\n", out);
	} else {
		print_about(out, &display->report);
		if (display->report.status.losses[LOCKCON_LOSS_NO_SLOT])
			print_slotless(out, &display->report.status, 0);
		else if (display->report.about.coarse_time)
			fputs("lockstat fell behind, so the samples are coarser\n", out);
		else if (display->report.about.watched_none)
			fputs(WATCHED_NONE "\n", out);
		else if (display->report.nr_unanswered_paths)
			print_missing_paths(out, display->report.nr_unanswered_paths);
		else
			fputc('\n', out);
		if (is_open(display))
			write_scrolled(out, display, height);
		else
			cursor = write_list(out, display, height);
		print_unmatched(out, &display->report, false);
	}
	fclose(out);

	werase(stdscr);
	rest = text;
	for (int y = 0; y < LINES - 1 && (line = strsep(&rest, "\n")); y++) {
		wattrset(stdscr, y == cursor ? A_REVERSE : A_NORMAL);
		put_line(y, line);
	}
	free(text);

	text = formatted("%s  p %s  q quit  sorted by %s",
			 is_open(display) ? "Up/Down  Esc back" : "Up/Down  Enter open  s sort",
			 display->paused ? "resume" : "pause", display->query.sort->name);
	wattrset(stdscr, A_NORMAL);
	mvwaddnstr(stdscr, LINES - 1, 0, text, COLS - 1);
	free(text);
	wrefresh(stdscr);
}

/* @profile must last until the next is shown. */
void display_show(struct display *display, const struct profile *profile)
{
	report_free(&display->report);
	display->report = (struct report){};
	display->profile = profile;
	if (profile)
		pivot(profile, &display->query, &display->report);
	display->selected = MIN(display->selected, MAX(display->report.main.nr, 1) - 1);
	draw(display);
}

static void sort_by_next(struct display *display)
{
	const struct column_list *list = &display->layout.columns;
	size_t i = 0;

	while (list->at[i] != display->query.sort)
		i++;
	display->query.sort = list->at[(i + 1) % list->nr];
	display->selected = 0;
	display_show(display, display->profile);
}

static void take_key(struct display *display, int key)
{
	size_t *position = is_open(display) ? &display->scrolled : &display->selected;

	if ((key == KEY_UP || key == 'k') && *position)
		--*position;
	else if ((key == KEY_DOWN || key == 'j') &&
		 (is_open(display) || *position + 1 < display->report.main.nr))
		++*position;
	else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT)
		open_lock(display);
	else if (key == KEY_ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE)
		close_lock(display);
	else if (key == 's')
		sort_by_next(display);
	else if (key == 'p')
		display->paused = !display->paused;
}

/*
 * Handles key presses, waiting up to @timeout_ms for one, or forever if negative. Returns
 * false to quit.
 */
bool display_take_keys(struct display *display, int timeout_ms)
{
	int key;

	wtimeout(stdscr, timeout_ms);
	while ((key = wgetch(stdscr)) != ERR && key != 'q') {
		take_key(display, key);
		draw(display);
		wtimeout(stdscr, timeout_ms < 0 ? -1 : 0);
	}
	return key != 'q' && timeout_ms >= 0;
}

void display_close(struct display *display)
{
	endwin();
	delscreen(display->terminal);
	close_lock(display);
	report_free(&display->report);
}
