"""The topics of CLINC150's and SLURP's intents. An intent that is not named here is unused."""

import re

CLINC = {
    "timer": "timer",
    "alarm": "alarm",
    "reminder": "reminder reminder_update",
    "list": "todo_list todo_list_update shopping_list shopping_list_update",
    "arithmetic": "calculator",
    "units": "measurement_conversion",
    "time": "time date",
    "spelling": "spelling",
    "chance": "flip_coin roll_dice",
    "volume": "change_volume",
    "media": "next_song what_song",
    "weather": "weather",
    "help": "what_can_i_ask_you",
    "message": "make_call text share_location",
    "calendar": "calendar calendar_update meeting_schedule schedule_meeting",
    "home": "smart_home",
    "order": """order uber book_flight book_hotel restaurant_reservation order_status car_rental
        cancel_reservation confirm_reservation""",
    "account": """transfer pay_bill balance bill_balance bill_due freeze_account transactions
        spending_history credit_limit rewards_balance order_checks payday""",
    "news": "exchange_rate",
    "travel": "traffic flight_status directions current_location",
    "library": "play_music update_playlist",
    "device": "find_phone sync_device",
    "chat": """definition fun_fact tell_joke meaning_of_life recipe ingredient_substitution
        cook_time nutrition_info calories translate food_last travel_suggestion oil_change_how
        jump_start improve_credit_score plug_type are_you_a_bot do_you_have_pets goodbye greeting
        how_old_are_you ingredients_list international_visa maybe meal_suggestion no yes thank_you
        vaccines what_are_your_hobbies what_is_your_name where_are_you_from who_do_you_work_for
        who_made_you carry_on rollover_401k oos""",
}
SLURP = {
    "alarm": "alarm_set alarm_query alarm_remove",
    "list": "lists_createoradd lists_query lists_remove",
    "arithmetic": "qa_maths",
    "time": "datetime_query datetime_convert",
    "volume": "audio_volume_up audio_volume_down audio_volume_mute",
    "media": "music_query music_settings",
    "weather": "weather_query",
    "message": """email_sendemail email_query email_addcontact email_querycontact social_post
        social_query""",
    "calendar": "calendar_remove calendar_set calendar_query",
    "home": """iot_hue_lightoff iot_hue_lighton iot_hue_lightchange iot_hue_lightdim
        iot_hue_lightup iot_coffee iot_cleaning iot_wemo_off iot_wemo_on""",
    "order": "takeaway_order takeaway_query transport_taxi transport_ticket",
    "news": "news_query qa_stock qa_currency",
    "travel": "transport_traffic transport_query",
    "library": "play_music play_radio play_podcasts play_audiobook",
    "chat": "qa_definition qa_factoid general_joke cooking_recipe cooking_query general_quirky",
}
_TOPICS = {
    (name, intent): topic
    for name, table in (("clinc", CLINC), ("slurp", SLURP))
    for topic, intents in table.items()
    for intent in intents.split()
}
# Sentences of no intent are mostly conversation, but those with these words may need live data.
_MAYBE_LIVE = re.compile(
    r"\b(news|headlines?|stories|next|latest|new|now|happening|going on|coming out|open|local"
    r"|deals|share|forecast|status|account|channel|can't you|am i|today|yet|record|my)\b"
)
_HOW_TO = re.compile(r"\bhow (do|can|would|should) (i|you)\b|\bhow to\b")


def topic_of(name, intent, text, has_kind):
    """None leaves the sentence out. A sentence that kinds.tsv gives a kind is always kept."""
    topic = _TOPICS.get((name, intent))
    if intent in ("oos", "general_quirky") and _MAYBE_LIVE.search(text):
        return None
    if not has_kind and topic not in ("chat", "travel") and _HOW_TO.search(text):
        return None
    if topic == "calendar" and "remind" in text:
        return "reminder"
    if intent == "reminder" and "remind" not in text and re.search("remember|forg[eo]t", text):
        return "note"
    return topic
