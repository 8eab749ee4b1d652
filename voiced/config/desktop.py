from voiced.config.section import Section


class DesktopSettings(Section):
    notifications: bool = True
