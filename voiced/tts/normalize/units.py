"""The names of units and currencies."""

from typing import NamedTuple


class Unit(NamedTuple):
    english: str
    mandarin: str  # "{}" stands for the number, where that does not come first
    hundredth: str = ""


CURRENCIES = {
    "$": Unit("dollar(s)", "美元", "cent(s)"),
    "US$": Unit("U.S dollar(s)", "美元", "cent(s)"),
    "€": Unit("euro(s)", "欧元", "cent(s)"),
    "£": Unit("pound(s)", "英镑", "penny|pence"),
    "¥": Unit("yen", "元"),
    "￥": Unit("yuan", "元"),
    "₹": Unit("rupee(s)", "卢比"),
}

UNITS = {
    "%": Unit("percent", "百分之{}"),
    "％": Unit("percent", "百分之{}"),
    "°": Unit("degree(s)", "度"),
    "°C": Unit("degree(s) Celsius", "摄氏度"),
    "℃": Unit("degree(s) Celsius", "摄氏度"),
    "°F": Unit("degree(s) Fahrenheit", "华氏度"),
    "mm": Unit("millimeter(s)", "毫米"),
    "cm": Unit("centimeter(s)", "厘米"),
    "m": Unit("meter(s)", "米"),
    "km": Unit("kilometer(s)", "公里"),
    "ft": Unit("foot|feet", "英尺"),
    "mi": Unit("mile(s)", "英里"),
    "m²": Unit("square meter(s)", "平方米"),
    "km²": Unit("square kilometer(s)", "平方公里"),
    "m³": Unit("cubic meter(s)", "立方米"),
    "ml": Unit("milliliter(s)", "毫升"),
    "mL": Unit("milliliter(s)", "毫升"),
    "L": Unit("liter(s)", "升"),
    "tsp": Unit("teaspoon(s)", "茶匙"),
    "tbsp": Unit("tablespoon(s)", "汤匙"),
    "mg": Unit("milligram(s)", "毫克"),
    "g": Unit("gram(s)", "克"),
    "kg": Unit("kilogram(s)", "公斤"),
    "oz": Unit("ounce(s)", "盎司"),
    "lb": Unit("pound(s)", "磅"),
    "lbs": Unit("pound(s)", "磅"),
    "ms": Unit("millisecond(s)", "毫秒"),
    "s": Unit("second(s)", "秒"),
    "sec": Unit("second(s)", "秒"),
    "min": Unit("minute(s)", "分钟"),
    "h": Unit("hour(s)", "小时"),
    "hr": Unit("hour(s)", "小时"),
    "hrs": Unit("hour(s)", "小时"),
    "m/s": Unit("meter(s) per second", "米每秒"),
    "km/s": Unit("kilometer(s) per second", "公里每秒"),
    "km/h": Unit("kilometer(s) per hour", "公里每小时"),
    "mph": Unit("mile(s) per hour", "英里每小时"),
    "Hz": Unit("hertz", "赫兹"),
    "kHz": Unit("kilohertz", "千赫"),
    "MHz": Unit("megahertz", "兆赫"),
    "GHz": Unit("gigahertz", "吉赫"),
    "V": Unit("volt(s)", "伏"),
    "W": Unit("watt(s)", "瓦"),
    "kW": Unit("kilowatt(s)", "千瓦"),
    "kWh": Unit("kilowatt hour(s)", "千瓦时"),
    "kcal": Unit("kilocalorie(s)", "千卡"),
    "kB": Unit("kilobyte(s)", "千字节"),
    "KB": Unit("kilobyte(s)", "千字节"),
    "MB": Unit("megabyte(s)", "兆字节"),
    "GB": Unit("gigabyte(s)", "吉字节"),
    "TB": Unit("terabyte(s)", "太字节"),
    "Mbps": Unit("megabit(s) per second", "兆比特每秒"),
    "€": CURRENCIES["€"],
    "EUR": CURRENCIES["€"],
    "USD": CURRENCIES["US$"],
}
