// SPDX-License-Identifier: GPL-2.0
// Draws the page from the data that page.c has made. Every name goes in as text, never as markup.
"use strict";

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent.replaceAll("\x7f", "\x3c"));
// As in enum series and enum flame_kind.
const OTHER = 10, RUNNING = 11, FLAME_KINDS = ["task", "user", "kernel", "wait"];
const WIDTH = 1030, AXIS_HEIGHT = 22, FRAME_HEIGHT = 20;

function add(parent, tag, className, text) {
	const element = parent.appendChild(document.createElement(tag));

	element.className = className ?? "";
	element.textContent = text ?? "";
	return element;
}

function draw(parent, tag, attributes, text) {
	const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));

	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.textContent = text ?? "";
	return element;
}

// textAt gets the pointer's place across the element, from 0 to 1.
function addTip(element, textAt) {
	const tip = $("#tip");

	element.onmouseleave = () => tip.hidden = true;
	element.onmousemove = (event) => {
		const box = element.getBoundingClientRect();

		tip.hidden = false;
		tip.textContent = textAt(Math.min(Math.max(event.clientX - box.left, 0) / box.width, 0.9999));
		tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
		tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
	};
}

function duration(ns) {
	const [length, unit] = [[3.6e12, "h"], [6e10, "min"], [1e9, "s"], [1e6, "ms"], [1e3, "us"]]
		.find(([least]) => ns >= least) ?? [1, "ns"];

	return `${(ns / length).toFixed(2)} ${unit}`;
}

const colourOf = (series) => `var(--s${series})`;
const percent = (part, whole) => `${Math.round(100 * part / whole)}%`;
const nameOf = (series) => series == RUNNING ? "running" : series == OTHER ?
	(data.findings.length ? "other waits" : "ordinary waits") :
	`${series + 1}. ${data.findings[series].root}`;

function showVerdict() {
	const [first, ...rest] = data.verdict.trim().split("\n");

	document.title = `lockstat: ${first}`;
	$("#verdict").textContent = first;
	$("#reasons").textContent = rest.join("\n");
	for (const id of ["about", "budget", "notes"])
		$(`#${id}`).textContent = data[id].trim();
}

function showLinks(parent, links, whole) {
	for (const link of links) {
		const branch = links.length > 1 ? add(parent, "div", "branch") : parent;
		const line = add(branch, "div", `link ${link.link}`, link.text);

		add(line, "span", "share", percent(link.time, whole));
		if (link.function)
			add(line, "p", "code", `most in ${link.function}`);
		showLinks(branch, link.next, whole);
	}
}

function showAside(card, topic, text) {
	const line = add(card, "p", "aside");

	add(line, "b", "", topic);
	line.append(text);
}

function showFinding(finding, series) {
	const card = add($("#findings"), "article"), users = finding.users.match(/^ +(on CPU|\S+) +(.*)/);

	card.style.setProperty("--colour", colourOf(series));
	add(add(card, "h2", "", nameOf(series)), "span", "share", `${duration(finding.time)} lost`);
	const victims = add(card, "div", "link victims");

	finding.victims.forEach((victim, i) => {
		add(victims, "p", "", victim).style.fontWeight = i ? "normal" : "";
		if (!i && finding.from)
			add(victims, "p", "code", `from ${finding.from.trim()}`);
	});
	showLinks(card, finding.chain, finding.chain_time);
	if (users)
		showAside(card, users[1], users[2]);
	if (finding.remedy)
		showAside(card, "remedy", finding.remedy);
}

// The least of 1, 2 and 5 times a power of ten that is at least value.
function roundUp(value) {
	const power = 10 ** Math.floor(Math.log10(value));

	return [1, 2, 5, 10].map((digit) => digit * power).find((round) => round >= value);
}

// A plot of the timeline's buckets, with the times of day below it.
class Plot {
	constructor(section, left, height) {
		this.timeline = data.timeline;
		this.left = left;
		this.nr = this.timeline.watched.length;
		this.ms = this.nr * this.timeline.width / 1e6;
		this.section = section;
		this.svg = draw(section.querySelector(".plot"), "svg",
				{ viewBox: `0 0 ${WIDTH} ${height + AXIS_HEIGHT}` });
		this.drawTimes(height);
	}

	x(bucket) {
		return this.left + (WIDTH - this.left) * bucket / this.nr;
	}

	timeOfDay(ms, step) {
		const text = new Date(ms).toISOString().replace("T", " ");

		return text.slice(this.ms > 864e5 ? 5 : 11, step >= 6e4 ? 16 : step >= 1e3 ? 19 : 23);
	}

	drawTimes(height) {
		const from = this.timeline.from_ms, least = this.ms / 8;
		const step = least < 1e3 ? roundUp(Math.max(least, 1)) :
			1e3 * ([2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10800, 21600, 43200]
				.find((seconds) => seconds * 1e3 >= least) ?? Math.ceil(least / 864e5) * 86400);

		draw(this.svg, "text", { x: 0, y: height + 17 }, this.timeline.zone);
		for (let ms = Math.ceil(from / step) * step; ms < from + this.ms; ms += step) {
			const x = this.x(this.nr * (ms - from) / this.ms);

			draw(this.svg, "line", { class: "grid", x1: x, x2: x, y1: 0, y2: height + 4 });
			if (x > 75 && x < WIDTH - 42)
				draw(this.svg, "text", { x, y: height + 17, "text-anchor": "middle" },
				     this.timeOfDay(ms, step));
		}
	}

	// Stacks the series in a band whose height stands for the value top.
	drawBand(all, y, height, top, format) {
		const base = Array(this.nr).fill(0), yOf = (value) => y + height * (1 - value / top);
		const band = { x: this.left, y, width: WIDTH - this.left, height };

		all.forEach((values, series) => {
			const steps = () => base.map((value, i) =>
				[`${this.x(i)},${yOf(value)}`, `${this.x(i + 1)},${yOf(value)}`]).flat();

			if (!values)
				return;
			const below = steps().reverse();

			values.forEach((value, i) => base[i] += value);
			draw(this.svg, "polygon", { points: steps().concat(below).join(" "),
						    fill: colourOf(series), "data-series": series });
		});
		draw(this.svg, "path", { class: "gap", d: this.timeline.watched.map((watched, i) => watched ?
			"" : `M${this.x(i)},${y}H${this.x(i + 1)}v${height}H${this.x(i)}z`).join("") });
		addTip(draw(this.svg, "rect", { ...band, fill: "transparent" }), (at) => {
			const i = Math.floor(at * this.nr), step = this.ms / this.nr;

			return [this.timeOfDay(this.timeline.from_ms + i * step, step),
				...this.timeline.watched[i] ? [] : ["no record"],
				...all.flatMap((values, series) => values?.[i] ?
					[`${format(values[i])}  ${nameOf(series)}`] : [])].join("\n");
		});
	}

	addLegend(name, colour) {
		add(this.section.querySelector(".legend"), "li", "", name).style.setProperty("--colour", colour);
	}

	showLegend(isShown) {
		for (let series = 0; series <= RUNNING; series++) {
			if (isShown(series))
				this.addLegend(nameOf(series), colourOf(series));
		}
		if (this.timeline.watched.includes(0))
			this.addLegend("no record", "color-mix(in srgb, var(--faint) 18%, transparent)");
	}
}

const peakOf = (all) => Math.max(...data.timeline.watched.map((_, i) =>
	all.reduce((sum, values) => sum + (values?.[i] ?? 0), 0)));
const asTasks = (thousandths) => (thousandths / 1000).toFixed(2);

function showChart() {
	const all = data.timeline.series.slice(0, RUNNING), plot = new Plot($("#chart"), 44, 200);
	// A quiet machine must not look busy.
	const peak = Math.max(peakOf(all), 1000), step = roundUp(peak / 4);
	const top = Math.ceil(peak / step - 0.02) * step;

	for (let value = 0; value <= top; value += step) {
		const y = 200 - 190 * value / top;

		draw(plot.svg, "line", { class: "grid", x1: plot.left, x2: WIDTH, y1: y, y2: y });
		draw(plot.svg, "text", { x: plot.left - 8, y: y + 4, "text-anchor": "end" }, value / 1000);
	}
	plot.drawBand(all, 10, 190, top, asTasks);
	plot.showLegend((series) => all[series]);
}

function showLanes() {
	const lanes = data.timeline.lanes, plot = new Plot($("#lanes"), 190, 22 * lanes.length);

	lanes.forEach((lane, i) => {
		// A lane without a pid is the sum of several tasks.
		const top = lane.pid ? 1000 : Math.max(peakOf(lane.series), 1000), y = 22 * i;
		// Chance can put more than its width of samples in a bucket.
		const sums = data.timeline.watched.map((_, bucket) =>
			lane.series.reduce((sum, values) => sum + (values?.[bucket] ?? 0), 0));
		const all = lane.series.map((values) =>
			values?.map((value, bucket) => value * Math.min(1, top / (sums[bucket] || 1))));

		draw(plot.svg, "text", { class: "name", x: 0, y: y + 13 }, lane.name.slice(0, 20));
		draw(plot.svg, "text", { x: plot.left - 8, y: y + 13, "text-anchor": "end" },
		     lane.pid || (top > 1100 ? `up to ${Math.round(top / 1000)}` : ""));
		draw(plot.svg, "rect", { class: "lane", x: plot.left, y, width: WIDTH - plot.left, height: 18 });
		plot.drawBand(all, y, 18, top, lane.pid ? (value) => percent(value, 1000) : asTasks);
	});
	plot.showLegend((series) => lanes.some((lane) => lane.series[series]));
	plot.addLegend("asleep by choice, or not alive", "var(--page)");
}

// path leads from the bottom frame to the one that fills the width.
function showFlames(path) {
	const plot = $("#flames .plot");
	let height = 0;

	function showFrame(to, left, width) {
		const [name, kind, time, ...above] = to.at(-1), series = kind - FLAME_KINDS.length;
		const frame = add(plot, "div", series < 0 ? "frame" :
				  series == OTHER ? "frame root other" : "frame root", width > 2 ? name : "");

		Object.assign(frame.style, {
			left: `${left}%`, width: `${width}%`, bottom: `${(to.length - 1) * FRAME_HEIGHT}px`,
			background: series < 0 ? `var(--${FLAME_KINDS[kind]})` : colourOf(series),
		});
		frame.onclick = () => showFlames(to);
		addTip(frame, () => `${name}\n${duration(time)}, ${percent(time, data.flames[2])}`);
		height = Math.max(height, to.length * FRAME_HEIGHT);
		if (to.length < path.length)
			return showFrame(path.slice(0, to.length + 1), 0, 100);
		for (const next of above) {
			const part = width * next[2] / time;

			if (part >= 0.4)
				showFrame([...to, next], left, part);
			left += part;
		}
	}

	plot.replaceChildren();
	showFrame([path[0]], 0, 100);
	plot.style.height = `${height}px`;
}

showVerdict();
data.findings.forEach(showFinding);
if (data.timeline?.watched)
	showChart();
else
	add($("#chart .plot"), "p", "hint", "This input has sums only, and no times.");
$("#lanes").hidden = !data.timeline?.watched || !data.timeline.lanes.length;
if (!$("#lanes").hidden)
	showLanes();
$("#flames").hidden = !data.flames[2];
showFlames([data.flames]);
