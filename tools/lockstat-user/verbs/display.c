// SPDX-License-Identifier: GPL-2.0
/* top's screen. The usual printers write its text, and ncurses puts that in place. */
#include <locale.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "print/words.h"
#include "verbs/display.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <wchar.h>

#define VERDICT_LINES	3
#define ABOUT_LINES	2
#define LINES_PER_TREND	8	/* of the screen, for each finding that is shown */
#define LIST_HEAD_LINES	2
#define FIXED_LINES	5	/* of an explanation, with the keys */
#define KEY_ESCAPE	27
#define WIDE_COLUMNS	120	/* a narrower list has no addresses, and one figure less */
#define ELLIPSIS	"..."
#define KEPT_END	14	/* columns of a line that is too long */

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
	struct explanation *explanation;

	for (size_t i = 0; i < table->nr; i++) {
		const struct line *line = &table->lines[i];

		if (line->lock != opened->lock || line->kind != opened->kind ||
		    strcmp(line->labels[BY_LOCK].name, opened->labels[BY_LOCK].name))
			continue;
		explanation = explain_lines(display->profile, &display->query, line, 1,
					    2 * nr_lines);
		print_explanation(out, &display->report, i, explanation, &display->layout,
				  nr_lines / 2);
		explanations_free(explanation, 1);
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

/* Returns which of its lines the cursor is on, or a number past the screen. */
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
	return page.nr ? (int)(LIST_HEAD_LINES + display->selected - first) : LINES;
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
	int start = COLS - KEPT_END - (int)strlen(ELLIPSIS), length;
	wchar_t *wide = zalloc((strlen(line) + 1) * sizeof(*wide));

	length = mbstowcs(wide, line, strlen(line));
	if (length <= COLS || start <= 0) {
		mvwaddnwstr(stdscr, y, 0, wide, COLS);
	} else {
		mvwaddnwstr(stdscr, y, 0, wide, start);
		waddstr(stdscr, ELLIPSIS);
		waddwstr(stdscr, wide + length - KEPT_END);
	}
	free(wide);
}

/* Puts at most @nr lines of @text, which is freed, from line @y on. Returns @y + @nr. */
static int put_lines(int y, int nr, char *text, int cursor)
{
	char *rest = text, *line;

	for (int i = 0; i < nr && y + i < LINES - 1 && (line = strsep(&rest, "\n")); i++) {
		wattrset(stdscr, i == cursor ? A_REVERSE : y + i ? A_NORMAL : A_BOLD);
		put_line(y + i, line);
	}
	free(text);
	return y + nr;
}

static void write_about(FILE *out, const struct report *report)
{
	print_about(out, report);
	if (report->status.losses[LOCKCON_LOSS_NO_SLOT])
		print_slotless(out, &report->status, 0);
	else if (report->about.coarse_time)
		fputs("lockstat fell behind, so the samples are coarser\n", out);
	else if (report->about.watched_none)
		fputs(WATCHED_NONE "\n", out);
	else if (report->nr_unanswered_paths)
		print_missing_paths(out, report->nr_unanswered_paths);
}

static void write_body(FILE *out, struct display *display, size_t height, int *cursor)
{
	if (is_open(display))
		write_scrolled(out, display, height);
	else
		*cursor = write_list(out, display, height);
	print_unmatched(out, &display->report, false);
}

/* Each part has a fixed height, so that the list does not jump. */
static void draw_profile(struct display *display)
{
	int nr_trends = LINES / LINES_PER_TREND, y = 0, cursor = -1;
	char *body;

	if (!is_open(display)) {
		y = put_lines(y, VERDICT_LINES, formatted("%s", display->verdict), -1) + 1;
		y = put_lines(y, 2 * nr_trends,
			      text_from(trends_print, &display->trends, nr_trends), -1);
	}
	y = put_lines(y, ABOUT_LINES, text_from(write_about, &display->report), -1);
	body = text_from(write_body, display, MAX(LINES - y, 0), &cursor);
	put_lines(y, LINES, body, cursor);
}

static void draw(struct display *display)
{
	char *keys = formatted("%s  p %s  q quit  sorted by %s",
			       is_open(display) ? "Up/Down  Esc back" :
						  "Up/Down  Enter open  s sort",
			       display->paused ? "resume" : "pause", display->query.sort->name);

	display->layout.width = COLS;
	werase(stdscr);
	if (display->profile)
		draw_profile(display);
	else
		put_line(0, "Starting: the first figures come when the first interval ends.");
	wattrset(stdscr, A_NORMAL);
	mvwaddnstr(stdscr, LINES - 1, 0, keys, COLS - 1);
	free(keys);
	wrefresh(stdscr);
}

int display_open(struct display *display, const struct query *query, const struct layout *layout)
{
	*display = (struct display){ .query = stalls_query(query), .layout = *layout };
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		warnx("top needs a terminal; for a script, use 'lockstat -a -l -I 1'");
		return -1;
	}
	setlocale(LC_CTYPE, "");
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
	draw(display);
	return 0;
}

static void make_list(struct display *display)
{
	report_free(&display->report);
	display->report = (struct report){};
	if (display->profile)
		pivot(display->profile, &display->query, &display->report);
	display->selected = MIN(display->selected, MAX(display->report.main.nr, 1) - 1);
}

/* @profile must last until the next is shown. */
void display_show(struct display *display, const struct profile *profile)
{
	struct stalls stalls;

	display->profile = profile;
	stalls_find(profile, &display->query, false, false, &stalls);
	free(display->verdict);
	display->verdict = text_from(print_verdict, &stalls, NULL);
	trends_add(&display->trends, profile, &stalls);
	stalls_free(&stalls);
	make_list(display);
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
	make_list(display);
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
	free(display->verdict);
	trends_free(&display->trends);
	report_free(&display->report);
}
