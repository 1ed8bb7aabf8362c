"""The web page, in a real browser against a real server."""

import csv
import json
import operator
import re
import shutil
import subprocess
import threading
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

VIEWS = ["dice", "ruin", "death-roll", "games"]


def results(page):
    """The current view's results, once they have caught up with its form."""
    shown = page.locator(".results:visible")
    expect(shown).to_have_attribute("aria-busy", "false")
    return shown


def follow(page, label):
    link = page.get_by_role("link", name=label, exact=True)
    link.click()
    expect(link).to_have_attribute("aria-current", re.compile("true|page"))
    return results(page)


def downloaded(page, figure):
    with page.expect_download() as download:
        results(page).locator(f"[data-figure={figure}]").get_by_role("button", name="CSV").click()
    return list(csv.reader(download.value.path().read_text().splitlines()))


@pytest.mark.parametrize("view", ["dice", "ruin", "games"])
def test_every_preset_is_answered_and_charted(visit, view):
    page = visit(f"#{view}")
    labels = page.locator(".presets:visible a").all_inner_texts()
    assert len(labels) >= 4
    for label in labels:
        shown = ".tiles" if label == "To hit" else "canvas"
        expect(follow(page, label).locator(shown).first).to_be_visible()
        assert page.locator(".notice:visible").all_inner_texts() == [], label


def test_dice_are_overlaid_as_they_are_typed(visit):
    page = visit("#dice?expr=3d6")
    page.get_by_role("button", name="Compare another").click()
    page.keyboard.type("d20", delay=20)
    expect(page.locator(".legend li")).to_have_text(["3d6", re.compile("1?d20")])
    page.get_by_label("At least").check()
    page.get_by_label("Exact fractions").check()
    page.get_by_label("Log scale").check()
    expect(results(page)).to_contain_text("21/2")
    assert downloaded(page, "dice")[18] == ["18", "1/216", "3/20"]
    page.get_by_role("button", name="Table").click()
    expect(page.locator("[data-figure=dice] tbody tr").nth(17)).to_have_text("180.463%1/21615%3/20")
    page.get_by_label("Remove roll 1").click()
    expect(results(page)).not_to_contain_text("3d6")


@pytest.mark.parametrize(
    ("show", "holds"), [("pmf", operator.eq), ("at_least", operator.ge), ("at_most", operator.le)]
)
def test_an_overlaid_roll_has_its_chance_at_outcomes_that_it_cannot_make(visit, show, holds):
    rolls = {"d3*3": [3, 6, 9], "d{1,4,4,12}": [1, 4, 4, 12]}
    link = urlencode({"expr": list(rolls), "show": show, "exact": "on"}, doseq=True)
    assert [list(map(Fraction, row)) for row in downloaded(visit(f"#dice?{link}"), "dice")[1:]] == [
        [at, *(Fraction(sum(holds(face, at) for face in faces), len(faces)) for faces in rolls.values())]
        for at in range(1, 13)
    ]


def test_a_tail_that_was_left_out_is_blank_rather_than_zero(visit):
    rows = downloaded(visit("#dice?expr=d2!&expr=d100"), "dice")
    assert (rows[2], rows[100]) == (["2", "0", "0.01"], ["100", "", "0.01"])


def test_a_condition_is_answered_with_its_chance(visit):
    page = visit("#dice?expr=d6&expr=d6&exact=on")
    for condition, shown in [
        ("3d6>=11", ["50%", "1/2"]),
        ("9d4 > 6d6", ["57.3144%", "48679795/84934656"]),
        ("d20>=20", ["5%", "1/201 in 20"]),
        ("d6 > 6", ["0%", "0"]),
    ]:
        page.get_by_label("Roll 2", exact=True).fill(condition)
        expect(results(page).locator(".tiles dd")).to_have_text(shown)
        expect(page.locator(".legend li")).to_have_count(1)
        expect(page.locator(".notice")).to_have_count(0)
    for roll in ("d2-1", "5d10cs>=8"):
        page.get_by_label("Roll 2", exact=True).fill(roll)
        expect(results(page).locator(".legend li")).to_have_count(2)
    page.get_by_label("Roll 2", exact=True).fill("3d6x10")
    expect(page.get_by_role("alert")).to_contain_text("3d6*10")


def test_every_roll_in_the_guide_is_answered(visit):
    page = visit("#dice?expr=d6")
    page.get_by_text("How to write a roll").click()
    for roll in page.locator(".guide code").all_inner_texts():
        page.get_by_label("Roll 1", exact=True).fill(roll)
        expect(results(page)).to_have_class("results")
        expect(page.locator(".notice")).to_have_count(0)


def test_an_error_is_marked_at_its_place_and_spares_the_other_rolls(visit):
    page = visit("#dice?expr=d6&expr=d8")
    page.get_by_label("Roll 2", exact=True).fill("d8[🎲] + * 3")
    expect(page.get_by_role("alert").locator("mark")).to_have_text("*")
    expect(page.locator(".legend li")).to_have_count(1)
    page.get_by_label("Roll 2", exact=True).fill("5d10>=8")
    expect(results(page).get_by_role("status")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_outcomes_at_the_edge_of_a_double_are_charted_or_declined(visit):
    page = visit("#dice?expr=d6")
    for roll, charted in [("5", True), ("2*d2 + 2^53", True), ("d6 + 10^16", False), ("d2^2000", False)]:
        page.get_by_label("Roll 1", exact=True).fill(roll)
        expect(results(page)).to_have_class("results" if charted else "results stale")
        expect(page.get_by_role("alert")).to_have_count(0 if charted else 1)


def test_huygens_game(visit):
    page = visit("#ruin")
    expect(follow(page, "Huygens's game")).to_contain_text("99.9136%")
    win = float(downloaded(page, "by-stake")[1 + 12][1])
    assert win == pytest.approx(float(1 / (1 + Fraction(5, 9) ** 12)), rel=1e-12)
    assert downloaded(page, "by-round")[0] == ["Rounds played", "win", "ruin", "still playing"]
    page.get_by_label("Risk of ruin").fill("1%")
    expect(results(page).locator(".card", has_text="Bankroll").locator(".value").first).to_have_text("8")


def test_a_drift_is_charted_at_stakes_that_are_not_whole(visit):
    rows = downloaded(visit("#ruin?kind=drift&mean=0&start=0.1&goal=0.7"), "by-stake")[1:]
    assert (len(rows), rows[-1][0]) == (41, "0.7")
    for stake, win, _ in rows:
        assert float(win) == pytest.approx(float(stake) / 0.7, rel=1e-12)


def test_a_long_game_says_that_its_chart_is_cut_short(visit):
    expect(results(visit("#ruin?start=1000&goal=2000&p=1/2"))).to_contain_text("the first 5,000 rounds")


def test_the_death_roll_curve_has_simulated_points_near_it(visit):
    page = visit("#death-roll?start=10&simulate=100000")
    expect(results(page)).to_contain_text("Go second")
    expect(results(page)).to_contain_text("49.09%")
    rows = downloaded(page, "death-roll")[1:]
    assert len(rows) == 19
    for start, win, _, simulated, _ in ([float(cell) for cell in row] for row in rows):
        assert win == pytest.approx(1 / 2 - 1 / (start * (start + 1)), rel=1e-12)
        assert simulated == pytest.approx(win, rel=0.02)
    page.get_by_role("button", name="Simulate again").click()
    assert downloaded(page, "death-roll")[1:] != rows


def test_death_rolls_are_played_to_their_end_by_keyboard(visit):
    page = visit("#death-roll?start=6&stake=25")
    duel, purse = page.locator(".duel"), 100
    duel.get_by_role("button").focus()
    for starter in ("You", "The computer"):
        while True:
            page.keyboard.press("Enter")
            expect(duel.get_by_role("button")).to_have_attribute("aria-disabled", "false")
            if duel.get_attribute("data-result"):
                break
        entries = duel.locator("li").all_text_contents()[::-1]
        rolls = [re.fullmatch(r"(.+) rolled (\d)([\d.]+)%", entry).groups() for entry in entries]
        values = [int(value) for _, value, _ in rolls]
        assert (rolls[0][0], values[-1], values) == (starter, 1, sorted(values, reverse=True))
        for (who, _, odds), n in zip(rolls, values, strict=True):
            edge = 1 / (n * (n + 1)) * (1 if who == "You" else -1)
            assert float(odds) == pytest.approx(
                100 * (0.5 + edge) if n > 1 else 100 * (who != "You"), rel=1e-5
            )
        purse += -25 if rolls[-1][0] == "You" else 25
        expect(duel.locator(".purse")).to_have_text(f"Purse: {purse} gold".replace("-", "−"))


def test_games_show_fractions_steps_and_a_diagram(visit):
    page = visit("#games")
    expect(results(page)).to_contain_text("9/20")
    expect(page.locator(".diagram .state", has_text="2 duplicates")).to_be_visible()
    assert ["2 duplicates", "win", "1/8"] in downloaded(page, "moves")
    assert float(downloaded(page, "by-step")[2][1]) == pytest.approx(3 / 32, rel=1e-12)
    expect(follow(page, "Craps")).to_contain_text("244/495")
    assert sorted(page.locator(".diagram .end text").all_text_contents()) == [
        "lose: point=-1",
        "win: point=99",
    ]


def test_the_rules_editor_marks_a_mistake_in_its_rule(visit):
    page = visit("#games?kind=rules")
    page.get_by_label("Then change").fill("hp: hp - * 2")
    expect(page.get_by_role("alert").locator("mark")).to_have_text("*")
    expect(page.get_by_label("Then change")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Then change").fill("# no save\nhp: hp - damage")
    expect(results(page).locator("canvas")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_users_text_is_never_markup_or_a_formula(visit):
    name = "<b>it's</b>"
    rules = {
        "kind": "rules",
        "start": "n: 0",
        "roll": "",
        "next": "n: d2",
        "ends": f"{name}: n == 1\n@x: n == 2",
    }
    page = visit(f"#games?{urlencode(rules)}")
    expect(page.locator(".legend li").first).to_have_text(name)
    assert downloaded(page, "by-step")[0][1:3] == [name, "'@x"]
    page.evaluate("link => location.hash = link", f"#dice?{urlencode({'expr': name})}")
    expect(page.get_by_role("alert")).to_contain_text(name)
    expect(page.locator("b")).to_have_count(0)


@pytest.mark.parametrize(
    ("view", "label", "text"),
    [
        ("dice", "Roll 1", "2d6+3"),
        ("ruin", "Goal", ""),
        ("death-roll", "Starting roll", "7"),
        ("games", "Sides", "6"),
    ],
)
def test_the_copied_link_restores_the_view(visit, view, label, text):
    page = visit(f"#{view}")
    before = results(page).inner_text()
    page.get_by_role("textbox", name=label).first.fill(text)
    after = results(page).inner_text()
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.goto("about:blank")
    page.goto(link)
    assert results(page).inner_text() == after != before


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
@pytest.mark.parametrize("link", [*VIEWS, "dice?expr=2d6%2B3[it's]&expr=3d6>%3D11", "games?kind=rules"])
def test_every_curl_line_works(visit, link):
    lines = results(visit(f"#{link}")).locator(".curl code").all_text_contents()
    assert lines
    for line in lines:
        answer = json.loads(subprocess.check_output(f"{line} -s --noproxy '*'", shell=True))
        assert "question" in answer or answer["results"]
        assert all(result["status"] == 200 for result in answer.get("results", ()))


def test_every_view_fits_a_phone_and_labels_its_fields(visit):
    page = visit(viewport={"width": 340, "height": 700}, is_mobile=True)
    for label in ("Ruin", "Death roll", "Games", "Dice"):
        follow(page, label)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, label
    unlabelled = "fields => fields.filter(field => !field.labels.length && !field.ariaLabel).length"
    assert page.locator("input:not([type=hidden]), select, textarea").evaluate_all(unlabelled) == 0


@pytest.mark.parametrize("start", ["1e6", "1e9", "1e18"])
def test_a_large_roll_fits_its_card_on_one_line(visit, start):
    die = visit(f"#death-roll?start={start}", viewport={"width": 340, "height": 700}).locator(".die")
    assert die.evaluate("die => [die.scrollWidth <= die.clientWidth, die.clientHeight]") == [True, 64]
    assert die.page.evaluate("document.documentElement.scrollWidth") <= 340


def test_diagrams_and_tooltips_fit_a_phone(visit):
    page = visit("#games", viewport={"width": 390, "height": 700})
    for label in ("Four d4", "Craps"):
        diagram = follow(page, label).locator(".diagram")
        assert diagram.evaluate("diagram => diagram.scrollWidth <= diagram.clientWidth"), label
    page.evaluate("location.hash = '#dice?expr=100d6&exact=on'")
    page.locator("[data-figure=dice] .u-over").hover()
    plot, tooltip = (
        page.locator(f"[data-figure=dice] .{part}").bounding_box() for part in ("plot", "tooltip")
    )
    assert plot["x"] <= tooltip["x"] <= plot["x"] + plot["width"] - tooltip["width"]


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    page = visit(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 18, 24)")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 245, 241)")


def test_the_page_works_under_a_path_prefix(visit, server):
    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = server.request(self.command, self.path.removeprefix("/tools/odds"), data=body)
            self.send_response_only(reply.status_code)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            base = f"http://127.0.0.1:{proxy.server_port}/tools/odds/"
            page = visit("#games", base=base)
            expect(page.locator(".diagram svg")).to_be_visible()
            expect(results(page)).to_contain_text(f"curl '{base}v1/reroll-game?")
        finally:
            proxy.shutdown()


def test_the_page_has_a_content_security_policy(server):
    policy = server.get("/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_the_api_link_leads_to_examples_that_can_be_sent(visit):
    page = visit()
    page.get_by_role("link", name="API").click()
    for name in ("Dice-get_dice", "Wagers-get_ruin", "Games-game"):
        operation = page.locator(f"#operations-{name}")
        operation.locator(".opblock-summary-control").click()
        with page.expect_response(re.compile("/v1/")) as exchange:
            operation.get_by_role("button", name="Execute").click()
        assert exchange.value.status == 200
