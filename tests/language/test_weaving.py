import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.language.weaving import PROMPT_CHARS, combined_text, gains

LONG = " ".join(f"Shelf {number} holds the maps of district {number}." for number in range(12))


@pytest.mark.parametrize(
    ("kept", "added", "combined"),
    [
        ("甲很好。乙也好。", "乙也好!", "甲很好。乙也好。"),
        ("不喜欢香菜。", "喜欢香菜。", "不喜欢香菜。喜欢香菜。"),
        ("One. Two.", "Two. Use v1.5 now.", "One. Two. Use v1.5 now."),
        ("Takes 5 mg.", "Takes .5 mg.", "Takes 5 mg. Takes .5 mg."),
        (
            "# 已完成\n- 甲\n# 待办\n- 丙",
            "# 已完成\n- 甲\n- 乙\n# 待办\n- 丙",
            "# 已完成\n- 甲\n- 乙\n# 待办\n- 丙",
        ),
        (
            "Run\n```\nmake\n```",
            "Run\n```\nmake\nmake test\n```",
            "Run\n```\nmake\n```\n```\nmake\nmake test\n```",
        ),
        (
            "Likes:\n- ramen\nDislikes:\n- olives",
            "Likes:\n- mango",
            "Likes:\n- ramen\n- mango\nDislikes:\n- olives",
        ),
        (
            "Likes:\n- ramen\n- figs",
            "Likes:\n- ramen\nDislikes:\n- figs",
            "Likes:\n- ramen\n- figs\nDislikes:\n- figs",
        ),
        ("Shop\nOpen daily", "Shop\n- milk", "Shop\n- milk\nOpen daily"),
        ("Has Rex. He is old.", "Has Tom. He is old.", "Has Rex. He is old. Has Tom. He is old."),
        ("Has a cat.", "The vet is Dr. Lind. Has a cat.", "Has a cat. The vet is Dr. Lind."),
        ("Runs daily and wants a coach.", "Runs daily.", "Runs daily and wants a coach."),
        ("用户喜欢喝乌龙茶。", "用戶偏好喝烏龍茶。", "用户喜欢喝乌龙茶。"),
        ("爷爷的生日是腊月初八。", "腊月初八是爷爷的生日。", "爷爷的生日是腊月初八。"),
        ("Noor is allergic to kiwi.", "Note: Noor has a kiwi allergy.", "Noor is allergic to kiwi."),
        (
            "用户养了一只鹦鹉，叫豆豆。",
            "用户有一只鹦鹉，会学门铃响。",
            "用户养了一只鹦鹉，叫豆豆，会学门铃响。",
        ),
        (
            "Rows on Sundays.",
            "Rows every Sunday, from the east pier.",
            "Rows on Sundays, from the east pier.",
        ),
        ("养了鹦鹉，女儿很怕它。", "养了鹦鹉，今年三岁。", "养了鹦鹉，女儿很怕它。养了鹦鹉，今年三岁。"),
        ("骑车上班。", "单位离家隔着两条街，骑车上班。", "骑车上班。单位离家隔着两条街。"),
        ("坐地铁上班。", "如果外面下大雨，坐地铁上班。", "坐地铁上班。如果外面下大雨，坐地铁上班。"),
        ("如果下雨，坐地铁。", "坐地铁。", "如果下雨，坐地铁。坐地铁。"),
        ("用户的妹妹对虾过敏。", "用户对虾过敏。", "用户的妹妹对虾过敏。用户对虾过敏。"),
        ("小李怕猫，小王怕狗。", "小李怕狗。", "小李怕猫，小王怕狗。小李怕狗。"),
        ("Likes tea, hates coffee.", "Likes coffee.", "Likes tea, hates coffee. Likes coffee."),
        ("早5毫克晚10毫克。", "早10毫克晚5毫克。", "早5毫克晚10毫克。早10毫克晚5毫克。"),
        ("同事叫王乾。", "同事叫王干。", "同事叫王乾。同事叫王干。"),
        ("a {\n}", "b {\r\n}\n", "a {\n}\nb {\n}"),
    ],
)
def test_merged_text_gains_what_is_new_and_no_more(kept, added, combined):
    assert combined_text(kept, added) == combined


@pytest.mark.parametrize("kept", [LONG, LONG[:290] + ".", LONG.replace(". ", ", "), f"Rooms:\n- {LONG}"])
def test_what_a_long_text_gains_still_reaches_the_prompt(kept):
    added = "The key is with Odile.", "Shelf 11 holds the maps of district 11, under lock."
    combined = combined_text(kept, *added)
    assert added[0] in combined[:PROMPT_CHARS]
    assert "under lock" in combined[:PROMPT_CHARS]
    assert combined.replace(" ".join(added), "").split() == kept.split()


def test_the_gains_are_the_new_passages_alone():
    kept = "Rows on Sundays. Owns a boat."
    combined = combined_text(kept, "Rows every Sunday, from the east pier. Cannot swim.")
    assert gains(kept, combined) == ["from the east pier.", "Cannot swim."]


@given(st.lists(st.text("甲乙丙 ，。.,\n-#`：", max_size=30), min_size=2, max_size=4))
def test_no_word_is_lost_and_none_is_made_up(texts):
    assert set(combined_text(*texts)) & set("甲乙丙") == set("".join(texts)) & set("甲乙丙")
